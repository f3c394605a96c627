package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorsDir = "/proc/self/fd"
	receiveFlags   = unix.MSG_CMSG_CLOEXEC
	adoptsOrphans  = true
)

// executable still works when the binary has been replaced on disk.
func executable() (string, error) { return "/proc/self/exe", nil }

// setupCapabilities survive the supervisor's exec for a user other than root. overlayfs goes on using them.
var setupCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP,
	unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN,
}

func attributes(spec Spec) *syscall.SysProcAttr {
	if spec.Namespace == nil {
		return &syscall.SysProcAttr{}
	}
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: idMap("/proc/self/uid_map", os.Geteuid()),
		GidMappings: idMap("/proc/self/gid_map", os.Getegid()),
		AmbientCaps: setupCapabilities,
	}
	if !spec.Namespace.Network && !spec.filesOnly() {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	return attributes
}

// idMap maps ids to themselves: one's own or, for root, all of them, since overlayfs cannot copy up a
// file whose owner is unmapped.
func idMap(path string, own int) []syscall.SysProcIDMap {
	text, err := os.ReadFile(path)
	if err != nil || os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outer, size int
		if _, err := fmt.Sscan(line, &first, &outer, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// confine prepares this thread to start commands, and returns the files that the parent awaits.
func confine(spec Spec) ([]*os.File, error) {
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), Conceal()); err != nil {
		return nil, err
	}
	if spec.Namespace != nil {
		if err := os.Chdir(spec.Namespace.Scratch); err != nil {
			return nil, err
		}
	}
	switch {
	case spec.filesOnly():
		repo, err := spec.Namespace.Overlays[0].open()
		return []*os.File{repo}, err
	case spec.Namespace != nil:
		return spec.Namespace.enter()
	case spec.Landlock != nil:
		return nil, spec.Landlock.enter()
	}
	return nil, dropInspection()
}

func (n *Namespace) enter() ([]*os.File, error) {
	repo, err := n.mount()
	if err != nil {
		return nil, err
	}
	listeners, err := n.connect()
	if err != nil {
		return nil, err
	}
	var kept []uintptr
	if n.ForeignFiles {
		kept = []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER}
	}
	if err := dropPrivileges(kept); err != nil {
		return nil, err
	}
	if n.Network {
		err = scopeSockets()
	}
	return append([]*os.File{repo}, listeners...), err
}

func processes() []process {
	entries, _ := os.ReadDir("/proc") // without it, only process groups can be killed
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has just ended
		p, state, group := process{pid: pid}, "", 0
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}
