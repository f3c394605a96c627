package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// Landing is where a change is bound for, and so what git says of it to the checks.
type Landing struct {
	// Branch is the one that it is committed to. With none, that is the current one.
	Branch string
	// Staged leaves it in the index, as a hook finds it.
	Staged bool
}

// landingStart runs in the view, whose git folder is private. A lock there is that of the git which called us.
const landingStart = `
g() { git --git-dir=.git --work-tree=. -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.fsync=none "$@"; }
commit() { g commit-tree --no-gpg-sign -p "$1" -m "$2" "$3"; }
export GIT_AUTHOR_NAME=powermode GIT_AUTHOR_EMAIL=noreply@powermode.invalid
export GIT_COMMITTER_NAME=powermode GIT_COMMITTER_EMAIL=noreply@powermode.invalid
dir=.git; [ -d .git ] || dir=$(g rev-parse --git-dir)
[ ! -e "$dir/index.lock" ] || rm "$dir/index.lock"
`

// land makes a clone's HEAD and index those of its change.
func (w *Workspace) land(ctx context.Context, c *Clone) error {
	view, change := c.View, c.change
	checkedOut, _ := w.Repo.TreeOf(w.Repo.CheckedOut) // there is none before the first commit
	if change.Empty() && change.Tree == checkedOut && view.showsCheckout && len(w.Start.Pins)+len(view.pinned) == 0 {
		return nil
	}
	script := landingStart + w.fillIndex(change)
	if !w.landing.Staged && change.Tree != checkedOut {
		script += w.moveHead(change.Tree)
	}
	var output strings.Builder
	exit, err := sandbox.Run(ctx, view.Sandbox, sandbox.Script{Text: script, Strict: true}, &output)
	if err != nil || exit.Code == 0 {
		return err
	}
	// It is better for git to fail in the checks than to show them another commit.
	c.NoGit = plain.Line(output.String(), 300)
	w.Journal.Notef("git does not work in the checks: %s", c.NoGit)
	if view.Root().Remove(".git/HEAD") == nil {
		return nil
	}
	return view.Root().RemoveAll(".git")
}

// fillIndex returns the commands that make the index that of a change's tree. The refresh is for commands such as
// diff-index, to which a file with another time is a changed one. Both steps look at every file, so in a large
// repository git is first given only the files that are known to differ.
func (w *Workspace) fillIndex(change *gitrepo.Change) string {
	const large, mostNamed = 3000, 200
	whole := fmt.Sprintf("g read-tree --reset %s; g update-index -q --refresh || :\n", change.Tree)
	differing := slices.Concat(change.Files, w.Start.Pins, w.pinned(), w.Start.Uncommitted.Files)
	if len(w.Start.Tracked) < large || len(differing) > mostNamed {
		return whole
	}
	words := []string{"g update-index --add --remove --replace --"}
	for _, file := range differing {
		words = append(words, toolchain.Quote(file.Path))
	}
	update := strings.Join(words, " ")
	return fmt.Sprintf("if ! { %s && g diff-index --cached --quiet %s; } 2>/dev/null; then %s fi\n", update, change.Tree, whole)
}

// moveHead returns the commands that check out a commit of tree, with the history that it will have.
func (w *Workspace) moveHead(tree gitrepo.Hash) string {
	script := fmt.Sprintf("head=%s\n", w.Repo.CheckedOut)
	add := func(tree gitrepo.Hash) {
		script += fmt.Sprintf("head=$(commit $head %s %s)\n", toolchain.Quote(plain.Line(w.Task.Title, 200)), tree)
	}
	switch {
	case w.Start.Dirty:
		add(w.Start.Tree)
	case tree == w.Start.Tree:
		script = fmt.Sprintf("head=%s\n", w.Repo.Head)
	}
	if tree != w.Start.Tree {
		add(tree)
	}
	if w.landing.Branch != "" {
		script += "g symbolic-ref HEAD " + toolchain.Quote("refs/heads/"+w.landing.Branch) + "\n"
	}
	return script + "g update-ref HEAD $head || g update-ref --no-deref HEAD $head\n" // someone may hold the branch's lock
}
