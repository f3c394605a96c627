package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"powermode/internal/gitrepo"
	"powermode/internal/lazy"
	"powermode/internal/plain"
	"powermode/internal/session"
)

// deliver puts a verified change on the task's branch, and returns the task's ending.
func (j *job) deliver(ctx context.Context, result *outcome) (session.TaskEnded, error) {
	ended := session.TaskEnded{Status: result.status, Evidence: result.evidence, Detail: result.detail, Answer: result.answer, Relaxed: result.relaxed}
	if result.change == nil || result.change.Empty() {
		return ended, nil
	}
	if err := j.attachPatch(ctx, &ended, result.change); err != nil {
		return ended, err
	}
	if j.task.Branch != "" {
		commit, err := j.commit(ctx, result)
		if err != nil {
			return ended, err
		}
		ended.Branch, ended.Commit = j.task.Branch, commit.String()
	}
	var err error
	if j.options.Fixup || j.options.Apply && j.isResult(j.task) {
		err = j.apply(ctx, result.change, &ended)
	}
	return ended, err
}

// claimBranch makes sure, before anything is spent, that the task's branch is free to be replaced.
func (j *job) claimBranch(ctx context.Context) error {
	name := j.task.Branch
	branch, err := j.repo.Branch(ctx, name)
	switch {
	case err != nil:
		return err
	case branch.Clash != "":
		return session.Stopf(session.BranchTaken, "the branch %s rules out one named %s; rename it, or pass --branch", branch.Clash, name)
	case branch.CheckedOut != "":
		return session.Stopf(session.BranchTaken, "%s is checked out in %s; switch away from it, or pass --branch", name, branch.CheckedOut)
	case branch.Tip.IsZero():
		return nil
	}
	tip, err := j.readSigned(branch.Tip)
	if err == nil && !tip.madeBy(j.task.ID) {
		return session.Stopf(session.BranchTaken, "%s ends in a commit that this task did not make; delete or rename it, or pass --branch", name)
	}
	j.tip = branch.Tip
	return err
}

// commit points the task's branch at a commit of the change, on top of the starting point.
func (j *job) commit(ctx context.Context, result *outcome) (gitrepo.Hash, error) {
	if err := j.claimBranch(ctx); err != nil { // it may have been checked out meanwhile
		return gitrepo.Hash{}, err
	}
	if j.standsAt(result.change.Tree) {
		return j.tip, nil
	}
	parent, err := j.repo.Head, error(nil)
	if j.start.Dirty {
		parent, err = j.repo.WriteCommit(ctx, gitrepo.Commit{Tree: j.start.Tree, Parents: []gitrepo.Hash{parent}, Message: dirtyMessage})
		if err != nil {
			return parent, err
		}
	}
	commit, err := j.repo.WriteCommit(ctx, gitrepo.Commit{Tree: result.change.Tree, Parents: []gitrepo.Hash{parent}, Message: j.commitMessage(result)})
	if err != nil {
		return commit, err
	}
	if err := j.repo.MoveBranch(ctx, j.task.Branch, commit, j.tip); err != nil {
		return commit, session.Stopf(session.BranchTaken, "cannot move %s: %w", j.task.Branch, err)
	}
	return commit, nil
}

const dirtyMessage = "Record uncommitted changes\n\nThe checkout held these when powermode started.\n\nPowermode-Dirty: true\n"

// standsAt reports whether the branch already has this tree, for this task, on this starting point.
func (j *job) standsAt(tree gitrepo.Hash) bool {
	if j.tip.IsZero() {
		return false
	}
	if tip, err := j.readSigned(j.tip); err != nil || tip.trailer(specTrailer) != j.spec() {
		return false
	}
	trees := []gitrepo.Hash{tree}
	if j.start.Dirty {
		trees = append(trees, j.start.Tree)
	}
	at := j.tip
	for _, tree := range trees {
		commit, err := j.repo.ReadCommit(at)
		if err != nil || commit.Tree != tree || len(commit.Parents) != 1 {
			return false
		}
		at = commit.Parents[0]
	}
	return at == j.repo.Head
}

// forgeDirective matches what a forge would obey in a model's text: words that skip CI or close an issue,
// mentions, and trailers.
var forgeDirective = lazy.Regexp(`(?im)\[(skip[ -]\w+|\w+[ -]skip|no ci)\]|\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +\S*#\d|\B@\w|^[\w-]+-(by|task|tree|spec|relaxed|repair|dirty|evidence|checks) *:`)

// These start the paragraphs that follow the account in a commit's message.
const (
	goalLabel       = "Goal: "
	verifiedLabel   = "Verified with "
	unverifiedLabel = "Not verified: "
)

func (j *job) commitMessage(result *outcome) string {
	account := forgeDirective().ReplaceAllStringFunc(plain.Clip(plain.Text(result.answer), 4000), strings.NewReplacer("[", "(", "]", ")", "#", "issue ", ":", ",", "@", "@\u200b").Replace)
	var goal string
	if text := strings.TrimSpace(plain.Clip(plain.Text(j.task.Goal), 1000)); strings.TrimSuffix(text, ".") != j.task.Title && text != "" {
		goal = goalLabel + text
	}
	proof := verifiedLabel + plain.Line(j.checkList(), 500) + "."
	if j.task.Unchecked() {
		proof = unverifiedLabel + "the task has no checks."
	}
	if j.options.Replay != "" {
		proof += "\nThe model's replies were replayed from a recording."
	}
	message := sections(plain.Line(j.task.Title, 200), ansi.Wordwrap(strings.TrimSpace(account), 72, ""), goal, proof)
	return j.secrets.Mask(message + "\n\n" + j.trailers(result))
}

func (j *job) trailers(result *outcome) string {
	var lines []string
	add := func(key string, value any) {
		if line := fmt.Sprintf("%s: %v\n", key, value); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	add(taskTrailer, j.task.ID)
	add(treeTrailer, result.change.Tree)
	add(specTrailer, j.spec())
	if result.evidence != "" {
		add(evidenceTrailer, result.evidence)
	}
	if len(result.relaxed) > 0 {
		add(relaxedTrailer, len(result.relaxed))
	}
	if head, err := j.readSigned(j.repo.Head); err == nil && j.task.Goal == "" {
		add(repairTrailer, head.repairs()+1)
	}
	for _, source := range j.sources(result) {
		for _, author := range source.trailers(authorTrailer) {
			add(authorTrailer, author)
		}
	}
	for _, model := range j.team.ModelsUsed() {
		add(authorTrailer, plain.Line(strings.NewReplacer("<", "", ">", "").Replace(model), 100)+" <noreply@powermode.invalid>")
	}
	return strings.Join(lines, "")
}
