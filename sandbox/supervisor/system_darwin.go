package supervisor

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorsDir = "/dev/fd"
	receiveFlags   = 0
	adoptsOrphans  = false
)

func executable() (string, error) { return os.Executable() }

func attributes(Spec) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func confine(spec Spec) ([]*os.File, error) {
	if spec != (Spec{}) {
		return nil, errors.New("it needs Linux")
	}
	return nil, nil
}

// Conceal does nothing, since macOS shows a process's first environment to its user whatever it does.
func Conceal() error { return nil }

// LandlockAbilities reports none.
func LandlockAbilities() Abilities { return Abilities{} }

func processes() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid()) // without it, only process groups can be killed
	var all []process
	for _, info := range infos {
		if session, err := unix.Getsid(int(info.Proc.P_pid)); err == nil {
			all = append(all, process{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), session: session})
		}
	}
	return all
}
