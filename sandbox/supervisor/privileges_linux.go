package supervisor

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// Conceal keeps this process's memory and environment from other processes of its user. A process that
// has called it can no longer launch a namespace sandbox.
func Conceal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// dropPrivileges leaves what this thread executes no capability but those kept, no way to gain one, and
// none of the session's kernel keys.
func dropPrivileges(kept []uintptr) error {
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // containers forbid keyctl, to commands too
	err := dropCapabilities(func(capability uintptr) bool { return !slices.Contains(kept, capability) })
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	return nil
}

// dropInspection takes from root's commands the capabilities that see through Conceal.
func dropInspection() error {
	return dropCapabilities(func(capability uintptr) bool {
		return slices.Contains([]uintptr{unix.CAP_SYS_PTRACE, unix.CAP_SYS_ADMIN, unix.CAP_PERFMON}, capability)
	})
}

func dropCapabilities(drop func(capability uintptr) bool) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	const perSet = 32
	for capability := range uintptr(len(sets) * perSet) {
		set, bit := &sets[capability/perSet], uint32(1)<<(capability%perSet)
		set.Inheritable = 0 // which also empties the ambient set
		if drop(capability) {
			// This fails past the last capability, and for an ordinary user, who has none to lose.
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
			set.Permitted &^= bit
			set.Effective &^= bit
		}
	}
	return unix.Capset(&header, &sets[0])
}
