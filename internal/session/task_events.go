package session

func init() {
	register(TaskStarted{}, Prepared{}, Note{}, IterationStarted{}, Checked{}, Refused{}, TaskEnded{})
}

// TaskStarted opens every journal.
type TaskStarted struct {
	Format int      `json:"format"`
	Title  string   `json:"title"`
	Goal   string   `json:"goal"`
	Verify []string `json:"verify"`
	// Directory is where the task's commands run.
	Directory string `json:"directory"`
	// Prefix is the same folder, relative to the repository's root.
	Prefix string `json:"prefix,omitempty"`
	// Base is the commit that HEAD named at the start.
	Base string `json:"base"`
	// Branch is the one that the run began on, if any.
	Branch string `json:"branch,omitempty"`
	// Member means that the task is published only as part of the run's combined branch.
	Member bool `json:"member,omitempty"`
	// Replay means that the model's replies came from a recording.
	Replay bool `json:"replay,omitempty"`
}

// Prepared says that the workspace stands.
type Prepared struct {
	Sandbox string `json:"sandbox"`
	// Open lists what this sandbox does not stop.
	Open []string `json:"open,omitempty"`
}

// Note is something that the operator should know.
type Note struct {
	Text string `json:"text"`
}

// IterationStarted precedes an Editor's turn.
type IterationStarted struct {
	Number int `json:"number"`
}

// Checked is one run of the task's checks. Iteration 0 is before any model.
type Checked struct {
	Iteration int     `json:"iteration"`
	Stage     Stage   `json:"stage"`
	Tree      string  `json:"tree"`
	Green     bool    `json:"green"`
	Checks    []Check `json:"checks"`
}

// Stage says why the checks ran.
type Stage string

// The stages.
const (
	// Baseline is before any change.
	Baseline Stage = "baseline"
	// AfterFix is after the fix commands alone.
	AfterFix Stage = "fix"
	// AfterEdit is on a model's change.
	AfterEdit Stage = "change"
)

// Refused is an objection that sent a change back to the Editor.
type Refused struct {
	Iteration int    `json:"iteration"`
	By        string `json:"by"`
	Rule      string `json:"rule,omitempty"`
	Path      string `json:"path,omitempty"`
	Reason    string `json:"reason"`
}

// Those who can refuse a change.
const (
	ByGuard    = "guard"
	ByVerifier = "verifier"
)

// Diffstat sizes a change.
type Diffstat struct {
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
	Files     int `json:"files"`
}

// TaskEnded closes a journal.
type TaskEnded struct {
	Status   Status   `json:"status"`
	Reason   Reason   `json:"reason,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	Evidence Evidence `json:"evidence,omitempty"`
	Branch   string   `json:"branch,omitempty"`
	Commit   string   `json:"commit,omitempty"`
	Answer   string   `json:"answer,omitempty"`
	// Tree is the committed tree or, after a failure, the one that Patch leads to.
	Tree    string   `json:"tree,omitempty"`
	Summary Diffstat `json:"summary"`
	// Patch is bytes because a diff need not be UTF-8.
	Patch []byte `json:"patch,omitempty"`
	// Relaxed lists the tests that the task's own exceptions let through.
	Relaxed []Relaxation `json:"relaxed,omitempty"`
	// Unexercised lists the changed source files that no check opened. Caveats say what else the checks do not show.
	Unexercised []string `json:"unexercised,omitempty"`
	Caveats     []string `json:"caveats,omitempty"`
}

// Relaxation is a test that allowTestEdits, removeTests, knownFailures or the goal's rename excused.
type Relaxation struct {
	Setting string `json:"setting"`
	Test    string `json:"test"`
}

// EventType implements Payload.
func (TaskStarted) EventType() string { return "task.started" }

// EventType implements Payload.
func (Prepared) EventType() string { return "task.prepared" }

// EventType implements Payload.
func (Note) EventType() string { return "note" }

// EventType implements Payload.
func (IterationStarted) EventType() string { return "iteration.started" }

// EventType implements Payload.
func (Checked) EventType() string { return "checks" }

// EventType implements Payload.
func (Refused) EventType() string { return "refusal" }

// EventType implements Payload.
func (TaskEnded) EventType() string { return "task.ended" }
