package session

// StillGreen is the evidence of a change that `verify` passed with nothing more to go on: the checks passed
// before it too, and no model has read it.
const StillGreen Evidence = "still_green"
