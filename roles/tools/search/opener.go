package search

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// opener opens files that come in sorted order, and follows no symlink. It keeps the folders above the last
// one open, where os.Root would walk down again each time.
type opener struct {
	root *os.Root
	top  *os.File
	// folders leads down from top. Each path ends in a slash.
	folders []folder
}

type folder struct {
	path string
	fd   int
}

const openFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC | unix.O_NONBLOCK // so a FIFO reads as empty

// open takes a clean path below root.
func (o *opener) open(root *os.Root, name string) (fd int, err error) {
	if root != o.root || o.top == nil {
		o.close()
		if o.top, err = root.Open("."); err != nil {
			return 0, err
		}
		o.root = root
	}
	o.climb(func(f folder) bool { return strings.HasPrefix(name, f.path) })
	for {
		at := folder{fd: int(o.top.Fd())}
		if n := len(o.folders); n > 0 {
			at = o.folders[n-1]
		}
		next, _, nested := strings.Cut(name[len(at.path):], "/")
		if next == ".." {
			return 0, unix.EINVAL
		}
		if !nested {
			return unix.Openat(at.fd, next, openFlags, 0)
		}
		if fd, err = unix.Openat(at.fd, next, openFlags|unix.O_DIRECTORY, 0); err != nil {
			return 0, err
		}
		o.folders = append(o.folders, folder{name[:len(at.path)+len(next)+1], fd})
	}
}

// climb closes folders, from the deepest up, until one is to be kept.
func (o *opener) climb(keep func(folder) bool) {
	for n := len(o.folders) - 1; n >= 0 && !keep(o.folders[n]); n-- {
		unix.Close(o.folders[n].fd)
		o.folders = o.folders[:n]
	}
}

func (o *opener) close() {
	o.climb(func(folder) bool { return false })
	if o.top != nil {
		o.top.Close()
	}
}
