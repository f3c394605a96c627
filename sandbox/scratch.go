package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// removeScratch deletes a folder in which commands, or overlayfs, may have left read-only folders.
func removeScratch(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what still resists
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// within reports whether the absolute path is dir or lies below it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
