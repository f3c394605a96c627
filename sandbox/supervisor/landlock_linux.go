package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// basicRights are those of Landlock's second version. Under the first, no file can change folders.
	basicRights = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1
	readRights  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	// fileRights are those that a rule on a file, rather than a folder, may name.
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	scopes     = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL

	ruleNetPort = 2
)

// LandlockAbilities asks the kernel for each ability in turn.
func LandlockAbilities() Abilities { return abilities() }

var abilities = sync.OnceValue(func() Abilities {
	has := func(handled unix.LandlockRulesetAttr) bool {
		rules, err := newRuleset(handled)
		return err == nil && unix.Close(int(rules)) == nil
	}
	return Abilities{
		Files:      has(unix.LandlockRulesetAttr{Handled_access_fs: basicRights}),
		Truncation: has(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_TRUNCATE}),
		Sockets:    has(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX}),
		TCP:        has(unix.LandlockRulesetAttr{Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP}),
		UDP:        has(unix.LandlockRulesetAttr{Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP}),
		Scopes:     has(unix.LandlockRulesetAttr{Scoped: scopes}),
	}
})

func (l *Landlock) handled() unix.LandlockRulesetAttr {
	when := func(condition bool, rights uint64) uint64 {
		if condition {
			return rights
		}
		return 0
	}
	can := abilities()
	return unix.LandlockRulesetAttr{
		Handled_access_fs: basicRights | when(can.Truncation, unix.LANDLOCK_ACCESS_FS_TRUNCATE) | when(can.Sockets, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX),
		Handled_access_net: when(can.TCP && !l.Network, unix.LANDLOCK_ACCESS_NET_CONNECT_TCP) |
			when(can.UDP && !l.Network, unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP),
		Scoped: when(can.Scopes, scopes),
	}
}

func (l *Landlock) enter() error {
	handled := l.handled()
	rules, err := newRuleset(handled)
	if err != nil {
		return fmt.Errorf("create a Landlock ruleset: %w", err)
	}
	defer unix.Close(int(rules))
	// Any folder can be listed, since a rule for one that holds a secret would cover the secret too.
	err = rules.allowPath("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)
	for _, path := range l.Read {
		err = cmp.Or(err, rules.allowPath(path, readRights))
	}
	for _, path := range l.Write {
		err = cmp.Or(err, rules.allowPath(path, handled.Handled_access_fs))
	}
	if rights := handled.Handled_access_net; rights != 0 {
		for _, port := range append(ephemeralPorts(), l.Ports...) {
			err = cmp.Or(err, rules.add(ruleNetPort, unsafe.Pointer(&[2]uint64{rights, uint64(port)})))
		}
	}
	if err := cmp.Or(err, dropPrivileges(nil)); err != nil {
		return err
	}
	return rules.enforce()
}

// ephemeralPorts are those that a test's server gets when it asks for any.
func ephemeralPorts() []int {
	first, last := 32768, 60999
	if text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		_, _ = fmt.Sscan(string(text), &first, &last) // the kernel's defaults stand
	}
	ports := make([]int, 0, last-first+1)
	for port := first; port <= last; port++ {
		ports = append(ports, port)
	}
	return ports
}

// scopeSockets keeps commands that share the host's network from its abstract sockets, if the kernel can.
func scopeSockets() error {
	rules, err := newRuleset(unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET})
	if err != nil {
		return nil
	}
	defer unix.Close(int(rules))
	return rules.enforce()
}

type ruleset uintptr

func newRuleset(handled unix.LandlockRulesetAttr) (ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	return ruleset(fd), failure(errno)
}

// allowPath passes over a path that is gone, out of this user's reach, or a symlink, whose target decides.
func (r ruleset) allowPath(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	err = r.add(unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}))
	if err != nil && !errors.Is(err, unix.EBADFD) { // which is for files that take no rule, such as a namespace's
		return fmt.Errorf("allow %s: %w", path, err)
	}
	return nil
}

func (r ruleset) add(kind uintptr, rule unsafe.Pointer) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r), kind, uintptr(rule), 0, 0, 0)
	return failure(errno)
}

func (r ruleset) enforce() error {
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r), 0, 0)
	return os.NewSyscallError("landlock_restrict_self", failure(errno))
}

func failure(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
