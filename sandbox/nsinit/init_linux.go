package nsinit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const programName = "powermode-sandbox"

// Package initialisation is locked to the main thread. That matters: capabilities belong to a thread,
// and commands must be started from the one that dropped them.
func init() {
	if os.Args[0] != programName || os.Getpid() != 1 {
		return
	}
	if err := serve(); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

// serve runs until the parent closes the socket, or dies.
func serve() error {
	const socketFD = 3
	syscall.CloseOnExec(socketFD)
	socket := os.NewFile(socketFD, "parent")
	var spec Spec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	repo, err := build(spec)
	if err != nil {
		return err
	}
	if err := dropPrivileges(repo); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := errors.Join(sendFiles(socket, repo), repo.Close()); err != nil {
		return err
	}
	// Go's handlers would let a command end process 1 with a signal. Ignoring them would be inherited.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT)
	running := &children{sockets: map[int]*os.File{}}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	go func() {
		for range exits {
			running.reap()
		}
	}()
	for {
		files, err := receiveFiles(socket, 4)
		if err != nil {
			return err
		}
		if err := running.start(files[0], files[1:]); err != nil {
			answer(files[0], reply{Error: err.Error()})
			files[0].Close()
		}
	}
}

// children maps each program that is running to the socket on which its end is awaited.
type children struct {
	mu      sync.Mutex
	sockets map[int]*os.File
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
	answer(socket, reply{})
	go func() {
		defer socket.Close()
		if requests.Decode(&struct{}{}) == nil || request.TTY {
			killSession(pid)
		}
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

// reap collects orphans too, as process 1 must.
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
