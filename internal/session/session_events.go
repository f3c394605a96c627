package session

import "encoding/json"

func init() {
	register(Started{}, Message{}, Call{}, Denial{}, TurnEnded{})
}

// Started opens a session: one role's conversation.
type Started struct {
	Agent  string `json:"agentId"`
	Title  string `json:"title"`
	Parent string `json:"parent,omitempty"`
	System string `json:"system"`
}

// Denial is a tool call that a whitelist or permission refused.
type Denial struct {
	Role  string          `json:"role"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
	// Rule says what refused the call, and names the setting that would allow it.
	Rule string `json:"rule"`
}

// TurnEnded says that a session is idle again or, with Error, that it broke off.
type TurnEnded struct {
	Error string `json:"error,omitempty"`
}

// Delta is a piece of a reply that is still streaming. Observers see it; journals do not keep it.
type Delta struct {
	Type PartType `json:"type"`
	Text string   `json:"text"`
}

// EventType implements Payload.
func (Started) EventType() string { return "session.started" }

// EventType implements Payload. A reply is recorded before its calls run.
func (Message) EventType() string { return "message" }

// EventType implements Payload. It completes the call of that ID in its session's latest message.
func (Call) EventType() string { return "tool" }

// EventType implements Payload.
func (Denial) EventType() string { return "denial" }

// EventType implements Payload.
func (TurnEnded) EventType() string { return "turn.ended" }

// EventType implements Payload.
func (Delta) EventType() string { return "delta" }
