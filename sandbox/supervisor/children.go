package supervisor

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// children are the programs that were started, each the leader of a session.
type children struct {
	mu sync.Mutex
	// sockets has, for each that still runs, the socket on which its end is awaited.
	sockets map[int]*os.File
	leaders []int
}

func (c *children) start(socket *os.File, streams []*os.File) error {
	var fds []uintptr
	for _, stream := range streams {
		defer stream.Close()
		fds = append(fds, stream.Fd())
	}
	requests := json.NewDecoder(socket)
	var request Request
	if err := requests.Decode(&request); err != nil {
		return err
	}
	program, err := lookPath(request)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	pid, err := syscall.ForkExec(program, request.Args, &syscall.ProcAttr{Dir: request.Dir, Env: request.Env, Files: fds, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: request.TTY}})
	if err != nil {
		return fmt.Errorf("in %s: %w", request.Dir, err)
	}
	c.sockets[pid] = socket
	c.leaders = append(c.leaders, pid)
	answer(socket, reply{})
	go func() {
		defer socket.Close()
		if requests.Decode(&struct{}{}) == nil || request.TTY {
			c.killSession(pid)
		}
		_, _ = io.Copy(io.Discard, socket) // the parent still awaits the exit code, and closes its end after
	}()
	return nil
}

func lookPath(request Request) (string, error) {
	path := "/usr/local/bin:/usr/bin:/bin"
	for _, pair := range request.Env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			path = value
		}
	}
	if err := os.Setenv("PATH", path); err != nil {
		return "", err
	}
	return exec.LookPath(request.Args[0])
}

// reap collects orphans too, which this process adopts.
func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		code := status.ExitStatus()
		if status.Signaled() {
			code = 128 + int(status.Signal())
		}
		if socket := c.sockets[pid]; socket != nil {
			answer(socket, reply{Exit: code})
			delete(c.sockets, pid)
		}
	}
}

func answer(socket *os.File, r reply) {
	_ = json.NewEncoder(socket).Encode(r) // fails only if the parent no longer listens
}
