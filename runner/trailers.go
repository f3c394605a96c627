package runner

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
)

// The trailers of a task's commit.
const (
	taskTrailer = "Powermode-Task"
	// treeTrailer names the commit's own tree, so that one which someone has amended is no longer the task's.
	treeTrailer     = "Powermode-Tree"
	specTrailer     = "Powermode-Spec"
	evidenceTrailer = "Powermode-Evidence"
	// relaxedTrailer counts the tests that the task's own exceptions let through.
	relaxedTrailer = "Powermode-Relaxed"
	// repairTrailer counts the commits in a row that only made the checks pass. A shallow clone could not.
	repairTrailer = "Powermode-Repair"
	authorTrailer = "Co-authored-by"
)

// signed is a commit that a run may have made.
type signed struct {
	gitrepo.Commit
	hash gitrepo.Hash
}

func (p *Plan) readSigned(hash gitrepo.Hash) (signed, error) {
	commit, err := p.repo.ReadCommit(hash)
	return signed{commit, hash}, err
}

// trailers reads the last paragraph alone, which holds no text of a model or a task.
func (s signed) trailers(key string) (values []string) {
	for line := range strings.Lines(s.Message[strings.LastIndex(s.Message, "\n\n")+1:]) {
		if value, ok := strings.CutPrefix(line, key+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (s signed) trailer(key string) string { return strings.Join(s.trailers(key), " ") }

// account is what the commit's message says was changed and why.
func (s signed) account() string {
	_, body, _ := strings.Cut(s.Message, "\n")
	for _, next := range []string{goalLabel, verifiedLabel, unverifiedLabel} {
		body, _, _ = strings.Cut(body, "\n\n"+next)
	}
	return strings.TrimSpace(body)
}

// intact reports whether a run made the commit, and nobody has changed its files since.
func (s signed) intact() bool { return s.trailer(treeTrailer) == s.Tree.String() }

// madeBy reports whether the commit is intact, and the work of the task with this id.
func (s signed) madeBy(id string) bool { return s.intact() && s.trailer(taskTrailer) == id }

// repairs is the commit's repairTrailer, or zero.
func (s signed) repairs() int {
	count, err := strconv.Atoi(s.trailer(repairTrailer))
	if err != nil || !s.intact() {
		return 0
	}
	return count
}

// spec is a digest of all that decides what the task asks for, and what counts as a pass.
func (j *job) spec() string {
	task := j.task.Task
	task.File, task.Budget, task.MaxIterations = "", config.Budget{}, 0
	encoded, _ := json.Marshal(task) // strings and numbers always encode
	sum := sha256.Sum256(append(encoded, j.repo.Prefix...))
	return fmt.Sprintf("%x", sum[:10])
}
