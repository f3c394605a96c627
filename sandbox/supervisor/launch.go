package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Supervisor is a running sandbox.
type Supervisor struct {
	// Root is the repository as a namespace sandbox sees it.
	Root *os.Root
	// Listeners has a socket for each address of Namespace.Listen. They are the caller's to close.
	Listeners []*os.File

	cmd    *exec.Cmd
	socket *os.File
	stdin  io.WriteCloser
	stderr bytes.Buffer
}

// Launch builds a sandbox.
func Launch(ctx context.Context, spec Spec) (*Supervisor, error) {
	s, err := Spawn(spec)
	if err != nil {
		return nil, err
	}
	if err := s.Build(ctx, spec); err != nil {
		return nil, err
	}
	return s, nil
}

// Spawn is the first half of Launch. It needs only to know which namespaces spec has.
func Spawn(spec Spec) (*Supervisor, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	s := &Supervisor{socket: socket, cmd: &exec.Cmd{
		Path:        program,
		Args:        []string{programName},
		Env:         []string{"GOMAXPROCS=1"},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: attributes(spec),
	}}
	s.cmd.SysProcAttr.Setsid = true // so that Ctrl-C reaches only the runner, and commands have no terminal to read
	s.cmd.Stderr = &s.stderr
	if s.stdin, err = s.cmd.StdinPipe(); err == nil {
		err = s.cmd.Start()
	}
	theirs.Close()
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("create its process: %w", cmp.Or(errors.Unwrap(err), err))
	}
	return s, nil
}

// Build is the second half. If it fails, the supervisor has been stopped.
func (s *Supervisor) Build(ctx context.Context, spec Spec) error {
	defer context.AfterFunc(ctx, func() { _ = s.cmd.Process.Kill() })()
	_ = json.NewEncoder(s.stdin).Encode(spec) // fails only if the supervisor has ended, which await finds
	s.stdin.Close()
	if err := s.await(spec); err != nil {
		s.Stop()
		return errors.New(cmp.Or(strings.TrimSpace(s.stderr.String()), err.Error()))
	}
	return nil
}

// await returns once the sandbox is built.
func (s *Supervisor) await(spec Spec) error {
	if spec.Namespace == nil {
		_, err := receiveFiles(s.socket, 0)
		return err
	}
	files, err := receiveFiles(s.socket, 1+len(spec.Namespace.Listen))
	if err != nil {
		return err
	}
	defer files[0].Close()
	s.Listeners = files[1:]
	s.Root, err = os.OpenRoot(fmt.Sprintf("%s/%d", descriptorsDir, files[0].Fd()))
	return err
}

// patience is how long processes may take to die.
const patience = time.Second

// Stop ends the sandbox and all that runs in it.
func (s *Supervisor) Stop() {
	if s.Root != nil {
		s.Root.Close()
	}
	s.stdin.Close() // in case it still awaits its Spec
	// These fail only if the supervisor has ended. An unconfined command may have suspended it.
	_ = unix.Shutdown(int(s.socket.Fd()), unix.SHUT_RDWR)
	_ = s.cmd.Process.Signal(unix.SIGCONT)
	defer time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() }).Stop()
	_ = s.cmd.Wait()
	s.socket.Close()
}

// Process is a program that runs in a sandbox.
type Process struct {
	socket  *os.File
	replies *json.Decoder
}

// Start runs a program. A nil stream is /dev/null.
func (s *Supervisor) Start(request Request, stdin, stdout, stderr *os.File) (*Process, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	err = sendFiles(s.socket, theirs, cmp.Or(stdin, null), cmp.Or(stdout, null), cmp.Or(stderr, null))
	theirs.Close()
	process := &Process{socket, json.NewDecoder(socket)}
	if err == nil {
		err = json.NewEncoder(socket).Encode(request)
	}
	if err == nil {
		_, err = process.next()
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("start %s: %w", request.Args[0], err)
	}
	return process, nil
}

func (p *Process) next() (int, error) {
	var answer reply
	if err := p.replies.Decode(&answer); err != nil {
		return 0, fmt.Errorf("the sandbox has ended: %w", err)
	}
	if answer.Error != "" {
		return 0, errors.New(answer.Error)
	}
	return answer.Exit, nil
}

// Wait returns the exit code, or 128 plus the signal.
func (p *Process) Wait() (int, error) {
	defer p.socket.Close()
	return p.next()
}

// Kill ends the program with all of its session, and what they started.
func (p *Process) Kill() {
	_, _ = p.socket.Write([]byte(killWord)) // fails only if the program has ended
}
