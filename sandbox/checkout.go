package sandbox

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"powermode/internal/paths"
	"powermode/sandbox/mirror"
)

// checkoutCopy makes a copy of the checkout, ignored files and all, that will be seen at target and that
// leads nowhere back to the original.
type checkoutCopy struct {
	*copier
	options Options
	target  string
	// wanted picks the files and folders to copy.
	wanted func(name string) bool
}

// copyCheckout fills dir, which will be seen in the checkout's own place. It leaves out the git folder.
func copyCheckout(ctx context.Context, options Options, hidden *hiddenFiles, dir string) error {
	return withCopier(ctx, hidden, func(c *copier) error {
		return c.each(dir, options.Repo, func(it item) error {
			if it.Name() == ".git" && it.IsDir() {
				return nil
			}
			return c.copy(it)
		})
	})
}

// into is copyCheckout for a folder that will be seen at the target.
func (c checkoutCopy) into(ctx context.Context, hidden *hiddenFiles, dir string) error {
	return withCopier(ctx, hidden, func(copier *copier) error {
		c.copier = copier
		return c.folder(dir, c.options.Repo, false)
	})
}

// folder copies one. In a generated one, any text file may hold the checkout's path. Others are left alone, since
// that path may be as common a string as /app.
func (c checkoutCopy) folder(dir, source string, generated bool) error {
	return c.each(dir, source, func(it item) error {
		name := it.source[len(c.options.Repo)+1:]
		tracked := c.options.isTracked(name)
		switch {
		case name == ".git" || !c.wanted(name):
			return nil
		case it.IsDir() && !c.options.holdsTracked(name) && needs().StaleFolders.Match(it.source):
			return nil
		case it.IsDir():
			return c.folder(it.path, it.source, generated || !c.options.holdsTracked(name) && needs().PathFolders.Match(it.source))
		case it.Type() == fs.ModeSymlink:
			return c.link(it)
		case it.Name() == ".git":
			return c.gitLink(it)
		case !tracked && needs().StaleFiles.Match(name):
			return nil
		case !tracked && it.Type().IsRegular() && (generated || needs().PathFiles.Match(name)):
			return c.relocated(it)
		}
		return c.copy(it)
	})
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func (c checkoutCopy) relocated(it item) error {
	const largestText = 4 << 20
	info, err := it.Info()
	if err != nil || info.Size() > largestText {
		return c.copy(it)
	}
	text, err := os.ReadFile(it.source)
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte{0}) {
		text = []byte(relocate(string(text), c.options.Repo, c.target))
	}
	return mirror.WriteFile(it.path, bytes.NewReader(text), info)
}

// link copies a symlink so that it leads to the copy if it led into the checkout, and else where it did.
func (c checkoutCopy) link(it item) error {
	target, err := os.Readlink(it.source)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		if filepath.IsLocal(filepath.Join(filepath.Dir(it.source[len(c.options.Repo)+1:]), target)) {
			return os.Symlink(target, it.path)
		}
		target = filepath.Join(filepath.Dir(it.source), target)
	}
	if actual, err := filepath.EvalSymlinks(target); err == nil && !paths.Within(target, c.options.Repo) && paths.Within(actual, c.options.Repo) {
		target = actual
	}
	if paths.Within(target, c.options.Repo) {
		target = c.target + target[len(c.options.Repo):]
	}
	return os.Symlink(target, it.path)
}

// relocate replaces the path from wherever text has it whole, or as the start of a longer one.
func relocate(text, from, to string) string {
	inName := func(b byte) bool {
		return b >= 0x80 || b == '.' || b == '-' || b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
	}
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		result.WriteString(before)
		if !found {
			return result.String()
		}
		// A compiler's -I and -L come right before a path.
		starts := before == "" || !inName(before[len(before)-1]) || strings.HasSuffix(before, " -I") || strings.HasSuffix(before, " -L")
		if starts && (after == "" || !inName(after[0])) {
			result.WriteString(to)
		} else {
			result.WriteString(from)
		}
		text = after
	}
}
