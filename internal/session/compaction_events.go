package session

func init() { register(Compacted{}) }

// Compacted says that a session's history was shortened. The journal keeps the whole of it.
type Compacted struct {
	Session string `json:"session"`
	// Step is the step that it came before, from 1.
	Step         int   `json:"step"`
	Levels       []int `json:"levels"`
	TokensBefore int   `json:"tokensBefore"`
	TokensAfter  int   `json:"tokensAfter"`
	// Window is set if the provider had refused the step as too long: it is the window learnt from that.
	Window int `json:"window,omitempty"`
}

// EventType implements Payload.
func (Compacted) EventType() string { return "compaction" }

// Summarizer is the role of the calls that summarise a history. Each has a session of its own.
const Summarizer = "summarizer"

// ChangesFiles reports whether the call is to one of the tools that change files.
func (c *Call) ChangesFiles() bool {
	return c.Tool == "edit" || c.Tool == "write" || c.Tool == "delete" || c.Tool == "move"
}
