package session

func init() { register(Compacted{}) }

// Compacted says that a session's history was shortened. The journal keeps the whole of it.
type Compacted struct {
	Session      string `json:"session"`
	Levels       []int  `json:"levels"`
	TokensBefore int    `json:"tokensBefore"`
	TokensAfter  int    `json:"tokensAfter"`
}

// EventType implements Payload.
func (Compacted) EventType() string { return "compaction" }
