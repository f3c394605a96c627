package mirror_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"powermode/sandbox/mirror"
)

// contents describes each entry below dir.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		text := "folder"
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			text = fmt.Sprint(info.Mode(), info.ModTime().UnixNano(), string(data))
		} else if !info.IsDir() {
			text, err = os.Readlink(path)
		}
		found[strings.TrimPrefix(path, dir+"/")] = text
		return err
	}))
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scribble does random things below dir. Many fail, as when a file is taken for a folder.
func scribble(random *rand.Rand, dir string) {
	name := func() string {
		path := dir
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, []string{"a", "a.b", "c"}[random.IntN(3)])
		}
		return path
	}
	for range 8 {
		switch path := name(); random.IntN(7) {
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.Rename(path, name())
		case 2:
			_ = os.Symlink("nowhere/at/all", path)
		case 3:
			_ = os.Chmod(path, 0o755)
		default:
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, fmt.Append(nil, strings.Repeat("x", random.IntN(500))), 0o644)
		}
	}
}

func TestRestoreAndChangedAgreeWithTheFiles(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		trees := []*mirror.Tree{{Dir: t.TempDir()}, {Dir: t.TempDir()}, {Dir: t.TempDir()}}
		for range 15 {
			i := 1 + random.IntN(2)
			base, tree := trees[0], trees[i]
			must(t, tree.Restore(t.Context(), base, "."))
			before := contents(t, tree.Dir)
			if want := contents(t, base.Dir); !maps.Equal(before, want) {
				t.Fatalf("seed %d: restored\n%v\nwant\n%v", seed, before, want)
			}
			scribble(random, tree.Dir)
			changed, err := tree.Changed(".")
			must(t, err)
			after := contents(t, tree.Dir)
			for _, state := range []map[string]string{before, after} {
				for name, text := range state {
					if text != "folder" && before[name] != after[name] && !slices.Contains(changed, name) {
						t.Fatalf("seed %d: %s changed, but only %v are listed", seed, name, changed)
					}
				}
			}
			if random.IntN(2) == 0 {
				must(t, tree.Record())
				trees[0], trees[i] = tree, base
			}
		}
	}
}
