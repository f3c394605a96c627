package supervisor

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

type process struct{ pid, parent, session int }

// killSession ends the members of a program's session, and their descendants.
func (c *children) killSession(leader int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owns(leader) {
		kill(func(p process) bool { return p.session == leader })
		_ = unix.Kill(-leader, unix.SIGKILL) // in case processes cannot be listed
	}
}

// killAll ends every process that the programs started, and waits until none is left to write a file.
// Linux hands orphans to this process; elsewhere only their session gives them away.
func (c *children) killAll() {
	self := os.Getpid()
	if self == 1 {
		return // the kernel does it
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); adoptsOrphans && errors.Is(err, unix.ECHILD) {
		return
	}
	leaders := slices.DeleteFunc(c.leaders, func(leader int) bool { return !c.owns(leader) })
	// A process that has become another user's, through sudo, cannot be killed.
	for start := time.Now(); time.Since(start) < patience; {
		kill(func(p process) bool { return p.parent == self || slices.Contains(leaders, p.session) })
		for pid := 1; pid > 0; {
			var err error
			if pid, err = unix.Wait4(-1, nil, unix.WNOHANG, nil); errors.Is(err, unix.ECHILD) {
				return
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// owns reports whether a session is still that of one of the programs. Once all of a session has ended,
// its number may be given to a stranger.
func (c *children) owns(leader int) bool {
	return c.sockets[leader] != nil || errors.Is(unix.Kill(leader, 0), unix.ESRCH)
}

// kill ends the chosen processes and their descendants. It stops them all first, so that none can fork,
// or be orphaned, unseen.
func kill(chosen func(process) bool) {
	stopped := map[int]bool{}
	for found := true; found; {
		found = false
		for _, p := range processes() {
			if !stopped[p.pid] && (chosen(p) || stopped[p.parent]) {
				stopped[p.pid], found = true, true
				_ = unix.Kill(p.pid, unix.SIGSTOP) // fails only if it has ended
			}
		}
	}
	for pid := range stopped {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}
