agent: architect
goal: Design support for several currencies, without breaking the callers of total.
