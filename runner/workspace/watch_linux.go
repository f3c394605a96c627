package workspace

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Watch starts to notice which of some files are opened. Calling opened ends that. Its error means that some may
// have gone unnoticed.
func (v *View) Watch(names []string) (opened func() (map[string]bool, error)) {
	if len(names) == 0 {
		return func() (map[string]bool, error) { return nil, nil }
	}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() (map[string]bool, error) { return nil, fmt.Errorf("inotify: %w", err) }
	}
	watched, err := v.addWatches(events, names)
	return func() (map[string]bool, error) {
		defer func() { go unix.Close(events) }() // the kernel takes milliseconds, and has nothing to report
		seen, readErr := readEvents(events, watched)
		return seen, errors.Join(err, readErr)
	}
}

func (v *View) addWatches(events int, names []string) (map[int]string, error) {
	root, err := v.Root().Open(".")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	watched := map[int]string{}
	for _, name := range names {
		path := fmt.Sprintf("/proc/self/fd/%d/%s", root.Fd(), name)
		switch id, err := unix.InotifyAddWatch(events, path, unix.IN_OPEN|unix.IN_ONESHOT|unix.IN_DONT_FOLLOW); {
		case err == nil:
			watched[id] = name
		case !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR): // a deleted file cannot be opened
			return watched, fmt.Errorf("inotify: %w", err)
		}
	}
	return watched, nil
}

func readEvents(events int, watched map[int]string) (map[string]bool, error) {
	seen, buffer := map[string]bool{}, make([]byte, 1000*unix.SizeofInotifyEvent)
	for {
		n, err := unix.Read(events, buffer)
		if errors.Is(err, unix.EAGAIN) {
			return seen, nil
		}
		if err != nil {
			return seen, fmt.Errorf("inotify: %w", err)
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &event) // the kernel gives whole events
			if event.Mask&unix.IN_Q_OVERFLOW != 0 {
				return seen, errors.New("too many files were opened to follow")
			}
			if event.Mask&unix.IN_OPEN != 0 {
				seen[watched[int(event.Wd)]] = true
			}
			rest = rest[size+int(event.Len):]
		}
	}
}
