package gitrepo

import (
	"context"
	"os"
	"slices"

	"powermode/internal/paths"
)

// Secrets are the values that no object may gain.
type Secrets interface {
	In(text string) bool
	// Added reports whether after holds some secret more often than before does.
	Added(before, after string) bool
	Mask(text string) string
}

// KeepOut has secrets masked in the trees of later changes. It must be called before the Repo is shared.
func (r *Repo) KeepOut(secrets Secrets) { r.secrets = secrets }

// Leaks lists those of the files that add a secret to the tree base, by their names or their content.
func (r *Repo) Leaks(secrets Secrets, base Hash, files []File) (paths []string) {
	for _, file := range files {
		if file.Deleted() {
			continue
		}
		now := file.Path + "\n" + string(file.Data)
		if !secrets.In(now) {
			continue
		}
		var then string
		if data, err := r.Blob(base, file.Path); err == nil {
			then = file.Path + "\n" + string(data)
		}
		if secrets.Added(then, now) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// recordMasked is record for what may be refused. The secrets that it adds stay in the change's Files, where Leaks
// finds them, and are masked in its Tree, which is stored before anyone has judged it.
func (r *Repo) recordMasked(ctx context.Context, base Hash, root *os.Root, files []File) (*Change, error) {
	if r.secrets == nil {
		return r.record(ctx, base, root, files)
	}
	leaks := paths.Set(r.Leaks(r.secrets, base, files))
	var leaking []File
	masks := map[string]bool{}
	for i, file := range files {
		if leaks[file.Path] {
			leaking = append(leaking, file)
			files[i].Path, files[i].Data = r.secrets.Mask(file.Path), []byte(r.secrets.Mask(string(file.Data)))
			masks[files[i].Path] = true
		}
	}
	change, err := r.record(ctx, base, root, files)
	if err != nil || len(leaking) == 0 {
		return change, err
	}
	change.Files = append(slices.DeleteFunc(change.Files, func(file File) bool { return masks[file.Path] }), leaking...)
	sortFiles(change.Files)
	return change, nil
}
