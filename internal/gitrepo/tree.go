package gitrepo

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// entry is what a tree says of one name. The zero entry is an absent one.
type entry struct {
	Mode filemode.FileMode
	Hash Hash
}

// treeReader looks up paths in one tree, reading each folder once. Its user holds Repo.mu.
type treeReader struct {
	repo *Repo
	root Hash
	dirs map[string]map[string]entry
}

func (r *Repo) trees(root Hash) *treeReader {
	return &treeReader{r, root, map[string]map[string]entry{}}
}

func (t *treeReader) entry(name string) (entry, error) {
	if name == "." {
		return entry{filemode.Dir, t.root}, nil
	}
	dir, err := t.dir(path.Dir(name))
	return dir[path.Base(name)], err
}

// dir returns the entries of a folder: none if there is no such folder.
func (t *treeReader) dir(name string) (map[string]entry, error) {
	if entries, read := t.dirs[name]; read {
		return entries, nil
	}
	self, err := t.entry(name)
	if err != nil {
		return nil, err
	}
	entries := map[string]entry{}
	if self.Mode == filemode.Dir {
		if entries, err = t.repo.folder(self.Hash); err != nil {
			return nil, err
		}
	}
	t.dirs[name] = entries
	return entries, nil
}

// folder returns the entries of a tree, which must not be changed. Its caller holds r.mu.
func (r *Repo) folder(hash Hash) (map[string]entry, error) {
	if entries, kept := r.folders[hash]; kept {
		return entries, nil
	}
	var tree object.Tree
	if err := r.load(&tree, hash); err != nil {
		return nil, err
	}
	entries := make(map[string]entry, len(tree.Entries))
	for _, e := range tree.Entries {
		entries[e.Name] = entry{e.Mode, e.Hash}
	}
	const mostEntries = 10_000
	if r.folderEntries += len(entries); r.folders == nil || r.folderEntries > mostEntries {
		r.folders, r.folderEntries = map[Hash]map[string]entry{}, len(entries)
	}
	r.folders[hash] = entries
	return entries, nil
}

func (t *treeReader) appendFiles(files []string, dir string) ([]string, error) {
	entries, err := t.dir(dir)
	for name, entry := range entries {
		if name = path.Join(dir, name); entry.Mode.IsFile() {
			files = append(files, name)
		} else if files, err = t.appendFiles(files, name); err != nil {
			return nil, err
		}
	}
	return files, err
}

// entries returns the entries of those paths that are files in tree.
func (r *Repo) entries(tree Hash, paths []string) (map[string]entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	trees, entries := r.trees(tree), map[string]entry{}
	for _, name := range paths {
		entry, err := trees.entry(name)
		if err != nil {
			return nil, err
		}
		if entry.Mode.IsFile() {
			entries[name] = entry
		}
	}
	return entries, nil
}

// Blob returns a file's content as tree stores it, or fs.ErrNotExist.
func (r *Repo) Blob(tree Hash, name string) ([]byte, error) {
	entries, err := r.entries(tree, []string{name})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.get(plumbing.BlobObject, entries[name].Hash)
}

func (r *Repo) headBlob(name string) ([]byte, error) {
	tree, err := r.headTree()
	if err != nil {
		return nil, err
	}
	return r.Blob(tree, name)
}

// editTree stores the tree that is base with edits applied.
func (r *Repo) editTree(base Hash, edits map[string]entry) (Hash, error) {
	if len(edits) == 0 {
		return base, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	root, err := r.trees(base).edit(".", edits)
	return root.Hash, err
}

// edit applies edits, keyed by paths below dir, and returns dir's new entry.
func (t *treeReader) edit(dir string, edits map[string]entry) (entry, error) {
	old, err := t.dir(dir)
	if err != nil {
		return entry{}, err
	}
	entries, below := maps.Clone(old), map[string]map[string]entry{}
	for name, edit := range edits {
		first, rest, nested := strings.Cut(name, "/")
		if !nested {
			entries[name] = edit
			continue
		}
		if old[first].Mode == filemode.Submodule {
			return entry{}, &Unfit{path.Join(dir, name), "this is inside a submodule, which is another repository; undo the change"}
		}
		if below[first] == nil {
			below[first] = map[string]entry{}
		}
		below[first][rest] = edit
	}
	for name, edits := range below {
		folder, err := t.edit(path.Join(dir, name), edits)
		if err != nil {
			return entry{}, err
		}
		// A file may have taken the place of a folder that is now empty.
		if folder != (entry{}) || entries[name].Mode == filemode.Dir {
			entries[name] = folder
		}
	}
	var tree object.Tree
	for name, e := range entries {
		if e != (entry{}) {
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: e.Mode, Hash: e.Hash})
		}
	}
	if len(tree.Entries) == 0 && dir != "." {
		return entry{}, nil
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	hash, err := t.repo.put(&tree)
	return entry{filemode.Dir, hash}, err
}
