package nsinit

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// process is a live process.
type process struct{ pid, parent, session int }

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

// killSession ends the members of a session and their descendants. It stops them all first, so that
// none can fork, or be orphaned, unseen.
func killSession(leader int) {
	stopped := map[int]bool{}
	for found := true; found; {
		found = false
		for _, p := range processes() {
			if !stopped[p.pid] && (p.session == leader || stopped[p.parent]) {
				stopped[p.pid], found = true, true
				_ = unix.Kill(p.pid, unix.SIGSTOP) // fails only if it has ended
			}
		}
	}
	for pid := range stopped {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	_ = unix.Kill(-leader, unix.SIGKILL)
}
