package nsinit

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

// build makes the sandbox's mounts and network, and returns the repository's folder.
func build(spec Spec) (*os.File, error) {
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	var mounts []detached
	for _, overlay := range spec.Overlays {
		fd, err := newOverlay(overlay)
		if err != nil {
			return nil, fmt.Errorf("overlay %s: %w", overlay.Target, err)
		}
		mounts = append(mounts, detached{fd, overlay.Target})
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, readOnly); err != nil {
		return nil, fmt.Errorf("make / read-only: %w", err)
	}
	visible, err := cloneVisible(spec)
	if err != nil {
		return nil, err
	}
	mounts = append(mounts, visible...)
	if err := mountEmpty(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(mounts, func(a, b detached) int { return cmp.Compare(len(a.target), len(b.target)) })
	for _, mount := range mounts {
		if err := mount.attach(); err != nil {
			return nil, fmt.Errorf("mount %s: %w", mount.target, err)
		}
	}
	if err := mountProc(); err != nil {
		return nil, fmt.Errorf("mount /proc: %w", err)
	}
	if !spec.Network {
		if err := raiseLoopback(); err != nil {
			return nil, fmt.Errorf("raise the loopback interface: %w", err)
		}
	}
	if err := os.Chdir("/"); err != nil {
		return nil, err
	}
	return os.Open(spec.Overlays[0].Target)
}

func newOverlay(overlay Overlay) (int, error) {
	config, err := unix.Fsopen("overlay", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(config)
	err = cmp.Or(
		unix.FsconfigSetFlag(config, "userxattr"),
		unix.FsconfigSetFlag(config, "volatile"), // unmounting would otherwise sync the whole disk
		unix.FsconfigSetString(config, "lowerdir", strings.Join(overlay.Lower, ":")),
		unix.FsconfigSetString(config, "upperdir", overlay.Upper),
		unix.FsconfigSetString(config, "workdir", overlay.Work),
		unix.FsconfigCreate(config),
	)
	if err != nil {
		return 0, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOSUID)
}

// cloneVisible takes read-only copies of the mounts that must show through the emptied folders.
func cloneVisible(spec Spec) ([]detached, error) {
	paths := slices.Concat(devices, spec.ReadOnly)
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil && spec.Network {
		paths = append(paths, resolver) // often a link into /run
	}
	var mounts []detached
	for _, path := range paths {
		if slices.ContainsFunc(spec.Overlays, func(o Overlay) bool { return strings.HasPrefix(path+"/", o.Target+"/") }) {
			continue
		}
		fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("bind %s: %w", path, err)
		}
		mounts = append(mounts, detached{fd, path})
	}
	return mounts, nil
}

// mountEmpty covers the Emptied folders and /dev.
func mountEmpty() error {
	for _, dir := range append(slices.Clone(Emptied), "/dev") {
		if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("mount %s: %w", dir, err)
		}
	}
	return errors.Join(
		os.Mkdir("/dev/shm", 0o777),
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

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
