package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// detached is a mount that is not yet in place. All are made first, while the host's paths still lead
// where they did, and so that no overlay ends up on another.
type detached struct {
	fd     int
	target string
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// mount makes the sandbox's file system, and returns the repository's folder.
func (n *Namespace) mount() (*os.File, error) {
	mounts, err := n.detach()
	if err != nil {
		return nil, err
	}
	// Outer mounts go first. At one path the last wins: an overlay over an emptied folder, a bind over both.
	slices.SortStableFunc(mounts, func(a, b detached) int { return cmp.Compare(len(a.target), len(b.target)) })
	for _, mount := range mounts {
		if err := mount.attach(); err != nil {
			return nil, fmt.Errorf("mount %s: %w", mount.target, err)
		}
	}
	for link, target := range n.Links {
		err := cmp.Or(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
		if err != nil && !errors.Is(err, fs.ErrExist) { // a kept /tmp has it already
			return nil, err
		}
	}
	for _, dir := range n.Sealed {
		if err := unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return nil, fmt.Errorf("make %s read-only: %w", dir, err)
		}
	}
	if err := fillDev(); err != nil {
		return nil, fmt.Errorf("fill /dev: %w", err)
	}
	for _, socket := range n.Sockets {
		// Its owner may have closed it since it was listed.
		if err := unix.Mount(os.DevNull, socket, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("hide %s: %w", socket, err)
		}
	}
	if err := mountProc(); err != nil {
		return nil, fmt.Errorf("mount /proc: %w", err)
	}
	if err := os.Chdir("/"); err != nil {
		return nil, err
	}
	return os.Open(n.Overlays[0].Target)
}

// detach makes every mount, and the host's own read-only.
func (n *Namespace) detach() ([]detached, error) {
	var mounts []detached
	for _, dir := range append(n.Emptied, "/dev") {
		// In a sticky folder, the kernel would refuse `>/dev/null` to all but the device's owner.
		fd, err := newMount("tmpfs", nil, map[string]string{"mode": "755"})
		if err != nil {
			return nil, fmt.Errorf("empty %s: %w", dir, err)
		}
		mounts = append(mounts, detached{fd, dir})
	}
	for _, overlay := range n.Overlays {
		fd, err := overlay.detach()
		if err == nil {
			mounts = append(mounts, detached{fd, overlay.Target})
		} else if !overlay.Optional {
			return nil, err
		}
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, readOnly); err != nil {
		return nil, fmt.Errorf("make / read-only: %w", err)
	}
	for _, device := range devices {
		n.Binds = append(n.Binds, Bind{device, device})
	}
	for _, bind := range n.Binds {
		fd, err := unix.OpenTree(unix.AT_FDCWD, bind.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err == nil {
			mounts = append(mounts, detached{fd, bind.Target})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("bind %s: %w", bind.Source, err)
		}
	}
	return mounts, nil
}

func (o Overlay) detach() (int, error) {
	// Without volatile, unmounting would sync the whole disk.
	fd, err := newMount("overlay", []string{"userxattr", "volatile"}, map[string]string{
		"lowerdir": strings.Join(o.Lower, ":"), "upperdir": o.Upper, "workdir": o.Work,
	})
	if err != nil {
		return 0, fmt.Errorf("overlay %s: %w", o.Target, err)
	}
	return fd, nil
}

// open returns the top folder of a mount that is never attached, and lasts for as long as a file in it is open.
func (o Overlay) open() (*os.File, error) {
	mount, err := o.detach()
	if err != nil {
		return nil, err
	}
	defer unix.Close(mount)
	fd, err := unix.Openat(mount, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return os.NewFile(uintptr(fd), o.Target), err
}

func newMount(kind string, flags []string, settings map[string]string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(config)
	for _, flag := range flags {
		err = cmp.Or(err, unix.FsconfigSetFlag(config, flag))
	}
	for name, value := range settings {
		err = cmp.Or(err, unix.FsconfigSetString(config, name, value))
	}
	if err := cmp.Or(err, unix.FsconfigCreate(config)); err != nil {
		return 0, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOSUID)
}

func fillDev() error {
	return errors.Join(
		os.MkdirAll("/dev/shm", 0o777),
		os.Mkdir("/dev/pts", 0o755),
		unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666"),
		os.Symlink("pts/ptmx", "/dev/ptmx"),
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("/proc/self/fd/0", "/dev/stdin"),
		os.Symlink("/proc/self/fd/1", "/dev/stdout"),
		os.Symlink("/proc/self/fd/2", "/dev/stderr"),
	)
}

// attach puts the mount in place, first making its mount point if that lies in an emptied folder.
func (d detached) attach() error {
	defer unix.Close(d.fd)
	var stat unix.Stat_t
	err := unix.Fstat(d.fd, &stat)
	if _, missing := os.Lstat(d.target); err == nil && missing != nil {
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = os.MkdirAll(d.target, 0o755)
		} else {
			err = cmp.Or(os.MkdirAll(filepath.Dir(d.target), 0o755), os.WriteFile(d.target, nil, 0o644))
		}
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(d.fd, "", unix.AT_FDCWD, d.target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// mountProc shows the sandbox's own processes. The parts that steer the kernel go by uid alone, which
// for root is the host's, so they are made read-only.
func mountProc() error {
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs"} {
		err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
		if err == nil {
			err = unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
