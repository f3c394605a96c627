package session

func init() { register(Reserved{}, Fault{}) }

// Reserved is an attempt to call a model that is about to be sent. The session's next reply or Fault settles it.
type Reserved struct {
	Model string `json:"model"`
	// Usage is the most that the attempt could use and cost.
	Usage Usage `json:"usage"`
}

// EventType implements Payload.
func (Reserved) EventType() string { return "model.reserved" }

// Fault is an attempt to call a model that failed. What it had streamed is void.
type Fault struct {
	Model string `json:"model"`
	Cause string `json:"cause"`
	// Retry says whether another attempt is planned, after WaitSeconds.
	Retry       bool    `json:"retry"`
	WaitSeconds float64 `json:"waitSeconds,omitempty"`
	// Usage is what the attempt cost. It counts like a message's.
	Usage Usage `json:"usage,omitzero"`
}

// EventType implements Payload.
func (Fault) EventType() string { return "model.fault" }
