package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"powermode/internal/gitrepo"
)

type deleteArgs struct {
	Path string `json:"path"`
}

// Delete removes a file or a folder.
var Delete = Define("delete", Writes, "Delete a file or folder.", func(ctx context.Context, w *Workspace, args deleteArgs) (Result, error) {
	result := Result{Title: args.Path}
	name, files, err := w.removable(ctx, args.Path)
	if err != nil {
		return result, err
	}
	defer w.Index.Invalidate()
	result.Output, result.Metadata = fmt.Sprintf("Deleted %s.", args.Path), map[string]string{"path": name}
	return result, gitrepo.Write(w.View.Root(), absent(files))
})

type moveArgs struct {
	Path string `json:"path"`
	To   string `json:"to"`
}

// Move renames a file or a folder.
var Move = Define("move", Writes, "Rename a file or folder.", move)

// move copies and removes, file by file, because overlayfs cannot rename a folder of the checkout.
func move(ctx context.Context, w *Workspace, args moveArgs) (Result, error) {
	result := Result{Title: args.Path + " → " + args.To}
	from, names, err := w.removable(ctx, args.Path)
	if err != nil {
		return result, err
	}
	to, err := w.resolveLinks(args.To, false)
	switch {
	case err != nil:
		return result, err
	case w.exists(to):
		return result, fmt.Errorf("%s exists; delete it first, or give the whole new path", args.To)
	case strings.HasPrefix(to, from+"/"):
		return result, fmt.Errorf("cannot move %s into itself", args.Path)
	}
	files, err := gitrepo.Read(w.View.Root(), names)
	if err != nil {
		return result, err
	}
	for i := range files {
		files[i].Path = path.Join(to, strings.TrimPrefix(files[i].Path, from))
		if err := w.mayChange(ctx, files[i].Path); err != nil {
			return result, err
		}
	}
	defer w.Index.Invalidate()
	if err := gitrepo.Write(w.View.Root(), files); err != nil {
		return result, err
	}
	result.Output, result.Metadata = fmt.Sprintf("Moved %s to %s.", args.Path, args.To), map[string]string{"path": to}
	return result, gitrepo.Write(w.View.Root(), absent(names))
}

// removable lists the files at a path, provided that all of them may go. A symlink stands for itself.
func (w *Workspace) removable(ctx context.Context, given string) (name string, files []string, err error) {
	if name, err = w.resolveLinks(given, false); err != nil {
		return "", nil, err
	}
	if name == "." || name == w.Dir {
		return "", nil, errors.New("that is the working directory itself")
	}
	if _, err := w.View.Root().Lstat(name); err != nil {
		return "", nil, w.explain(ctx, name, err)
	}
	if files, err = w.filesUnder(ctx, name); err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no file that git tracks", given)
	}
	for _, file := range files {
		err = cmp.Or(err, w.mayChange(ctx, file))
	}
	return name, files, err
}

func absent(names []string) []gitrepo.File {
	files := make([]gitrepo.File, len(names))
	for i, name := range names {
		files[i].Path = name
	}
	return files
}
