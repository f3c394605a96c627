package session

func init() { register(Published{}) }

// Published is one attempt to publish a task's branch. It follows the task's ending.
type Published struct {
	Remote string `json:"remote"`
	// Commit is the branch's tip on the remote, if that now holds the task's change.
	Commit      string `json:"commit,omitempty"`
	Pushed      bool   `json:"pushed"`
	PullRequest string `json:"pullRequest,omitempty"`
	// Note says what was left undone on purpose, and why.
	Note  string `json:"note,omitempty"`
	Error string `json:"error,omitempty"`
}

// EventType implements Payload.
func (Published) EventType() string { return "published" }
