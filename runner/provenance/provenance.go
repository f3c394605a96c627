// Package provenance reads what a commit's trailers say of the run that made it. Anyone can write trailers, so
// alone they prove nothing.
package provenance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
)

// BranchPrefix starts the name of every branch that --branch does not name.
const BranchPrefix = "powermode/"

// Trailer is the key of a line at the end of a commit's message.
type Trailer string

// The trailers of a task's commit.
const (
	Task Trailer = "Powermode-Task"
	// Tree names the commit's own tree, so that one which someone has amended is no longer the task's.
	Tree     Trailer = "Powermode-Tree"
	Spec     Trailer = "Powermode-Spec"
	Evidence Trailer = "Powermode-Evidence"
	// Relaxed counts the tests that the task's own exceptions let through.
	Relaxed Trailer = "Powermode-Relaxed"
	// Unexercised counts the changed source files that no check opened, and each Caveat is more that the pass does not show.
	Unexercised Trailer = "Powermode-Unexercised"
	Caveat      Trailer = "Powermode-Caveat"
	// Proof names the Rules that the commit was proved by.
	Proof Trailer = "Powermode-Proof"
	// Repair counts the commits in a row that only made the checks pass. A shallow clone could not.
	Repair Trailer = "Powermode-Repair"
	Author Trailer = "Co-authored-by"
)

// Rules changes when a proof comes to show more, so that commits with a weaker one are proved again.
const Rules = "fresh-clone"

// These start the paragraphs that follow the account in a commit's message.
const (
	GoalLabel       = "Goal: "
	VerifiedLabel   = "Verified with "
	UnverifiedLabel = "Not verified: "
)

// Commit is a commit that a run may have made. The zero Commit is none.
type Commit struct {
	gitrepo.Commit
	Hash gitrepo.Hash
}

// Read returns the commit of that hash.
func Read(repo *gitrepo.Repo, hash gitrepo.Hash) (Commit, error) {
	commit, err := repo.ReadCommit(hash)
	return Commit{commit, hash}, err
}

// Values lists a trailer's values. It reads the last paragraph alone, which holds no text of a model or a task.
func (c Commit) Values(key Trailer) (values []string) {
	for line := range strings.Lines(c.Message[strings.LastIndex(c.Message, "\n\n")+1:]) {
		if value, ok := strings.CutPrefix(line, string(key)+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// Value is Values for a trailer that comes once.
func (c Commit) Value(key Trailer) string { return strings.Join(c.Values(key), " ") }

// Account is what the commit's message says was changed and why.
func (c Commit) Account() string {
	_, body, _ := strings.Cut(c.Message, "\n")
	for _, next := range []string{GoalLabel, VerifiedLabel, UnverifiedLabel} {
		body, _, _ = strings.Cut(body, "\n\n"+next)
	}
	return strings.TrimSpace(body)
}

// Intact reports whether a run made the commit, and nobody has changed its files since.
func (c Commit) Intact() bool { return c.Value(Tree) == c.Tree.String() }

// MadeBy reports whether the commit is intact, and the work of the task with this id.
func (c Commit) MadeBy(id string) bool { return c.Intact() && c.Value(Task) == id }

// MadeFor reports whether the commit was made by a task just as it now is, in the same folder.
func (c Commit) MadeFor(task config.Task, dir string) bool {
	return c.MadeBy(task.ID) && c.Value(Spec) == SpecOf(task, dir) && len(c.Parents) == 1
}

// Follows reports whether the commit was made on a start.
func (c Commit) Follows(repo *gitrepo.Repo, start *gitrepo.Start) bool {
	if start.Dirty && len(c.Parents) == 1 { // then a commit of the uncommitted changes lies between
		between, err := repo.ReadCommit(c.Parents[0])
		if err != nil || between.Tree != start.Tree {
			return false
		}
		c.Parents = between.Parents
	}
	return len(c.Parents) == 1 && c.Parents[0] == repo.Head
}

// Repairs is the commit's Repair, or zero.
func (c Commit) Repairs() int {
	count, err := strconv.Atoi(c.Value(Repair))
	if err != nil || !c.Intact() {
		return 0
	}
	return count
}

// SpecOf is a digest of all that decides what a task asks for in a folder, and what counts as a pass.
func SpecOf(task config.Task, dir string) string {
	task.File, task.Budget, task.MaxIterations = "", config.Budget{}, 0
	encoded, _ := json.Marshal(task) // strings and numbers always encode
	return fmt.Sprintf("%.10x", sha256.Sum256(append(encoded, dir...)))
}
