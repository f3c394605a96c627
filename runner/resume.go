package runner

// Resumption is what the operator adds to a run that goes on.
type Resumption struct{ Message string }
