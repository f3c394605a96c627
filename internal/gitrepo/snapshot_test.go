package gitrepo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
)

// scramble does random things to a few paths, and returns those paths. The names sort differently as
// files and as folders, and some are ignored or converted.
func scramble(random *rand.Rand, root *os.Root) (touched []string) {
	names := []string{"a", "a.txt", "a-b", "a0", "é b", "x.log"}
	for range 8 {
		name := "."
		for range 1 + random.IntN(3) {
			name = path.Join(name, names[random.IntN(len(names))])
			if info, err := root.Lstat(name); err == nil && !info.IsDir() {
				break
			}
		}
		touched = append(touched, name)
		// Whatever fails to happen here is as good a case as any.
		_, _ = root.RemoveAll(name), root.MkdirAll(path.Dir(name), 0o777)
		switch text := fmt.Appendf(nil, "%d\r\n", random.IntN(3)); random.IntN(5) {
		case 0, 1:
			_ = root.WriteFile(name, text, 0o666)
		case 2:
			_ = root.WriteFile(name, text, 0o777)
		case 3:
			_ = root.Symlink("a", name)
		}
	}
	return touched
}

func TestSnapshotAgreesWithGitAdd(t *testing.T) {
	dir := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	sh := func(script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := output(cmd)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(out))
	}
	sh("git init -q; echo '*.log' >.gitignore; echo '*.txt text' >.gitattributes; git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm a")
	repo, err := Open(t.Context(), dir, env)
	if err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	tree, err := repo.TreeOf(repo.Head)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		touched := scramble(random, root)
		change, err := repo.Differences(t.Context(), tree, root, touched)
		if err != nil {
			t.Fatalf("round %d, %q: %v", round, touched, err)
		}
		if tree = change.Tree; tree.String() != sh("git add -A; git write-tree") {
			t.Fatalf("round %d, %q: the trees differ:\n%s", round, touched, sh("git diff --cached --raw "+tree.String()))
		}
	}
	sh("git fsck --strict")
}
