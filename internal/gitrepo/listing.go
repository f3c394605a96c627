package gitrepo

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// listing is the index, sorted out by what each entry means for the work tree.
type listing struct {
	// files is sorted, and has neither submodules nor what a sparse checkout leaves out.
	files []string
	// links holds the commit of each submodule.
	links map[string]Hash
	// flagged holds the entries marked skip-worktree or assume-unchanged, whose files git does not look at.
	flagged map[string]entry
	// overlooked lists the files whose edits, if they have any, are no part of the starting point.
	overlooked []string
}

// listIndex are git's arguments for what sortIndex reads.
var listIndex = []string{"ls-files", "-z", "-v", "--stage"}

// sortIndex reads a listing of the index, and sets r.absent.
func (r *Repo) sortIndex(out []byte, into *listing) (err error) {
	into.links, into.flagged, r.absent = map[string]Hash{}, map[string]entry{}, map[string]bool{}
	for _, line := range splitNUL(out) {
		// As in "H 100644 <hash> 0\tname". The tag S is skip-worktree, and lower case is assume-unchanged.
		about, name, _ := strings.Cut(line, "\t")
		tag, mode, hash := about[0], about[2:8], about[9:49]
		switch {
		case mode == "160000":
			into.links[name] = plumbing.NewHash(hash)
			continue
		case tag != 'S' && tag < 'a':
			into.files = append(into.files, name)
			continue
		}
		staged := entry{Hash: plumbing.NewHash(hash)}
		if staged.Mode, err = filemode.New(mode); err != nil {
			return err
		}
		into.flagged[name] = staged
		info, err := os.Lstat(filepath.Join(r.Root, name))
		if err != nil && (tag == 'S' || tag == 's') {
			r.absent[name] = true
			continue
		}
		into.files = append(into.files, name)
		if err != nil || !info.Mode().IsRegular() || hashFile(filepath.Join(r.Root, name), info.Size()) != staged.Hash {
			into.overlooked = append(into.overlooked, name)
		}
	}
	return nil
}

// hashFile names a file's bytes as a blob, unfiltered. It is zero if they cannot be read.
func hashFile(name string, size int64) Hash {
	file, err := os.Open(name)
	if err != nil {
		return Hash{}
	}
	defer file.Close()
	hasher := plumbing.NewHasher(plumbing.BlobObject, size)
	if _, err := io.Copy(hasher, file); err != nil {
		return Hash{}
	}
	return hasher.Sum()
}

// Absent counts the tracked files that a sparse checkout leaves out.
func (r *Repo) Absent() int { return len(r.absent) }
