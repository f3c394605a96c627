package gitrepo

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// TestMergeAgreesWithGit merges random pairs of edits. A clean merge must be git's own, and one that git
// cannot make must be a conflict.
func TestMergeAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "none"), "GIT_CONFIG_NOSYSTEM=1"}
	sh := func(script string) []string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		return strings.Fields(string(out))
	}
	base := sh(`git init -q; git config user.name test; git config user.email test@example.invalid
		seq 9 > a; mkdir d; seq 20 29 > d/b; git add -A; git commit -qm base; git tag base; git rev-parse base^{tree}`)[0]
	repo, err := Open(t.Context(), dir, env)
	if err != nil {
		t.Fatal(err)
	}
	edits := []string{
		"sed -i s/1/x/ a", "sed -i s/1/y/ a", "sed -i s/9/z/ a", "chmod +x a", "rm a", "rm a; ln -s d a", "rm a; mkdir a; echo in > a/f",
		"echo new > n", "echo other > n", "mkdir n; echo deep > n/f", "rm -r d", "rm -r d; echo file > d", "echo more > d/c", "echo 30 >> d/b",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		ours, theirs := edits[random.IntN(len(edits))], edits[random.IntN(len(edits))]
		side := func(edit string) string {
			return "git checkout -q --detach base; " + edit + "; git add -A; git commit -qm side; git rev-parse HEAD^{tree}\n"
		}
		trees := sh(side(theirs) + "git tag -f theirs >/dev/null\n" + side(ours) +
			"if git -c merge.renames=false merge -q theirs -m merge >/dev/null; then git rev-parse HEAD^{tree}; else git reset -q --hard; git clean -qfd; fi")
		merged, conflicts, err := repo.Merge(t.Context(), plumbing.NewHash(base), plumbing.NewHash(trees[1]), plumbing.NewHash(trees[0]))
		if clean := len(trees) == 3; err != nil || clean != (conflicts == nil) || clean && merged.String() != trees[2] {
			t.Errorf("%q with %q: tree %s, conflicts %q, error %v; git has %q", ours, theirs, merged, conflicts, err, trees[2:])
		}
	}
}
