package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/toolchain"
	"powermode/roles/tools/search"
	"powermode/sandbox"
	"powermode/sandbox/policy"
)

// Workspace is what one session's tools act on. Its paths are relative to the repository's root; the
// model's are relative to Dir.
type Workspace struct {
	View  sandbox.View
	Index Index
	// Dir is the task's folder.
	Dir  string
	Logs *checks.Logs
	// Hidden matches what the model is never shown.
	Hidden config.Globs
	// Private, if set, knows the ignored files that no tool shows.
	Private func(path string) bool
	// BeforeChange, if set, holds the files as they were before a change under review. Instructions come from there.
	BeforeChange *Workspace
	// Writable says why a path may not change, if it may not. The guard would refuse it later anyway.
	Writable func(path string) error
	Policy   policy.Policy
	// Timeout limits one command.
	Timeout time.Duration
}

// Index is what git knows of a view's files.
type Index interface {
	// Files lists, sorted, the files that are tracked or new and not ignored. The caller must not change the list.
	Files(ctx context.Context) ([]string, error)
	// Ignored reports whether git would leave a path out of the commit.
	Ignored(ctx context.Context, path string) (bool, error)
	// Claim says that a tool is about to change a path.
	Claim(ctx context.Context, path string) error
	// Source says where each file can be read fastest, until done is called.
	Source() (source search.Source, done func(), err error)
	// Invalidate says that files may have changed.
	Invalidate()
}

// show turns a path into the model's form.
func (w *Workspace) show(name string) string {
	if w.Dir == "." {
		return name
	}
	relative, _ := filepath.Rel(w.Dir, name) // both are relative to the root
	return relative
}

// resolve turns a model's path into one with no symlink in it. Rules are applied to that, so no link
// gets around them.
func (w *Workspace) resolve(given string) (string, error) { return w.resolveLinks(given, true) }

func (w *Workspace) resolveLinks(given string, followLast bool) (string, error) {
	name := w.join(w.Dir, given)
	if fromRoot := path.Clean(given); w.Dir != "." && !w.exists(name) && w.exists(fromRoot) {
		name = fromRoot // diffs name files from the root
	}
	const mostLinks = 40
	for range mostLinks {
		switch {
		case !filepath.IsLocal(name):
			return "", fmt.Errorf("%s is outside the workspace; paths are relative to the working directory", given)
		case gitrepo.InGitDir(name):
			return "", fmt.Errorf("%s leads into .git, which tools do not touch", given)
		case w.Hidden.Match(name):
			return "", &Denied{given + " is hidden by context.ignore"}
		}
		next, isLink := w.followFirstLink(name, followLast)
		if !isLink {
			return name, nil
		}
		name = next
	}
	return "", fmt.Errorf("%s is a loop of symlinks", given)
}

func (w *Workspace) join(dir, name string) string {
	if path.IsAbs(name) {
		relative, _ := filepath.Rel(w.View.Dir(), name) // both are absolute
		return relative
	}
	return path.Join(dir, name)
}

func (w *Workspace) exists(name string) bool {
	_, err := w.View.Root().Lstat(name)
	return err == nil
}

func (w *Workspace) followFirstLink(name string, followLast bool) (string, bool) {
	parts := strings.Split(name, "/")
	for i := range parts {
		if i == len(parts)-1 && !followLast {
			break
		}
		link := path.Join(parts[:i+1]...)
		if target, err := w.View.Root().Readlink(link); err == nil {
			return path.Join(w.join(path.Dir(link), target), path.Join(parts[i+1:]...)), true
		}
	}
	return name, false
}

// resolveWritable is resolve for a path that is about to change.
func (w *Workspace) resolveWritable(ctx context.Context, given string, followLast bool) (string, error) {
	if strings.HasPrefix(given, checks.LogPrefix) {
		return "", errors.New("logs are read-only")
	}
	name, err := w.resolveLinks(given, followLast)
	if err != nil {
		return "", err
	}
	return name, w.mayChange(ctx, name)
}

func (w *Workspace) mayChange(ctx context.Context, name string) error {
	if err := w.Writable(name); err != nil {
		return &Denied{err.Error()}
	}
	ignored, err := w.Index.Ignored(ctx, name)
	if err == nil && ignored {
		return fmt.Errorf("%s is ignored by git, so a change to it could not be committed; change a tracked file instead", w.show(name))
	}
	if err != nil {
		return err
	}
	return w.Index.Claim(ctx, name)
}

// openFile opens a regular file. O_NONBLOCK keeps a FIFO from hanging the call before it is refused.
func (w *Workspace) openFile(ctx context.Context, name string, flag int) (*os.File, error) {
	file, err := w.View.Root().OpenFile(name, flag|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, w.explain(ctx, name, err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%s is a folder; use list", w.show(name))
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", w.show(name))
	case flag&os.O_WRONLY == 0 && w.private(ctx, name):
		err = privateFile(w.show(name))
	default:
		return file, nil
	}
	file.Close()
	return nil, err
}

// private reports whether a file is the user's own: one that git does not track, and that is a .env file, a key, or
// Private.
func (w *Workspace) private(ctx context.Context, name string) bool {
	if !toolchain.IsSecretFile(name) && (w.Private == nil || !w.Private(name)) {
		return false
	}
	files, _ := w.Index.Files(ctx) // without the list, it counts as untracked
	_, listed := slices.BinarySearch(files, name)
	return !listed
}

func privateFile(shown string) error {
	return &Denied{shown + " may hold secrets and is not tracked, so tools do not read it"}
}

// explain restates a file error in the model's terms.
func (w *Workspace) explain(ctx context.Context, name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		if errors.Is(err, syscall.ENXIO) {
			return fmt.Errorf("%s is not a regular file", w.show(name))
		}
		return fmt.Errorf("%s: %w", w.show(name), err)
	}
	if w.Private != nil && w.Private(name) && w.private(ctx, name) {
		return privateFile(w.show(name))
	}
	const mostHints = 3
	files, _ := w.filesUnder(ctx, ".") // only for a hint
	var alike []string
	for _, file := range files {
		if len(alike) < mostHints && strings.EqualFold(path.Base(file), path.Base(name)) {
			alike = append(alike, w.show(file))
		}
	}
	if len(alike) > 0 {
		return fmt.Errorf("%s does not exist; did you mean %s?", w.show(name), strings.Join(alike, " or "))
	}
	return fmt.Errorf("%s does not exist; use glob or list to find the file", w.show(name))
}

// filesUnder lists the files at or below a path that git does not ignore.
func (w *Workspace) filesUnder(ctx context.Context, name string) ([]string, error) {
	files, err := w.Index.Files(ctx)
	if name != "." {
		if _, isFile := slices.BinarySearch(files, name); isFile {
			return []string{name}, err
		}
		files = filesBelow(name, files)
	}
	if len(w.Hidden) > 0 {
		files = slices.DeleteFunc(slices.Clone(files), w.Hidden.Match)
	}
	return files, err
}

// filesBelow returns the part of a sorted list that lies in a folder other than the root.
func filesBelow(dir string, files []string) []string {
	from, _ := slices.BinarySearch(files, dir+"/")
	to, _ := slices.BinarySearch(files, dir+"0") // '0' follows '/'
	return files[from:to:to]                     // an append must not reach the shared list
}

// filesAt is filesUnder for a path that the model names. If that path is itself ignored, as a dependency's
// folder is, the model wants what is in it.
func (w *Workspace) filesAt(ctx context.Context, given string) (name string, files []string, err error) {
	if name, err = w.resolve(given); err != nil {
		return "", nil, err
	}
	if files, err = w.filesUnder(ctx, name); err != nil || len(files) > 0 || name == "." {
		return name, files, err
	}
	err = fs.WalkDir(w.View.Root().FS(), name, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.Type().IsRegular() || gitrepo.InGitDir(file) || w.Hidden.Match(file):
		case !w.private(ctx, file):
			files = append(files, file)
		case file == name:
			return privateFile(given)
		}
		return cmp.Or(err, ctx.Err())
	})
	if refusal, ok := errors.AsType[*Denied](err); ok {
		return "", nil, refusal
	}
	if err != nil {
		return "", nil, w.explain(ctx, name, err)
	}
	slices.Sort(files)
	return name, files, nil
}
