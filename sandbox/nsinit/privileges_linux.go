package nsinit

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// dropPrivileges leaves what this thread executes no capability, and no way to gain one or to inspect init.
// The exception is root in someone else's checkout, as in container jobs, who could not otherwise write it.
func dropPrivileges(repo *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(repo.Fd()), &stat); err != nil {
		return err
	}
	foreign := os.Geteuid() == 0 && stat.Uid != 0
	for capability := uintptr(0); ; capability++ {
		if foreign && (capability == unix.CAP_DAC_OVERRIDE || capability == unix.CAP_FOWNER) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one that this kernel knows
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which also empties the ambient set
	return errors.Join(
		unix.Capset(&header, &sets[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
}
