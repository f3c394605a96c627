package nsinit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init is a running sandbox.
type Init struct {
	// Root is the repository as the sandbox sees it.
	Root *os.Root

	cmd    *exec.Cmd
	socket *os.File
}

// setupCapabilities survive init's exec for a user other than root. overlayfs goes on using them.
var setupCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN,
}

// Launch builds a sandbox.
func Launch(ctx context.Context, spec Spec) (*Init, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	socket, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	init := &Init{socket: socket, cmd: &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{programName},
		Env:         []string{"GOMAXPROCS=1"},
		Dir:         spec.Scratch,
		Stdin:       bytes.NewReader(encoded),
		Stderr:      &stderr,
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: attributes(spec),
	}}
	err = init.cmd.Start()
	theirs.Close()
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("create namespaces: %w", errors.Unwrap(err))
	}
	defer context.AfterFunc(ctx, func() { _ = init.cmd.Process.Kill() })()
	if init.Root, err = receiveRoot(socket); err != nil {
		init.Stop()
		return nil, errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return init, nil
}

func attributes(spec Spec) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: idMap("/proc/self/uid_map", os.Geteuid()),
		GidMappings: idMap("/proc/self/gid_map", os.Getegid()),
		AmbientCaps: setupCapabilities,
		Setsid:      true, // so that Ctrl-C reaches only the runner, and commands have no terminal to read
	}
	if !spec.Network {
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

func receiveRoot(socket *os.File) (*os.Root, error) {
	files, err := receiveFiles(socket, 1)
	if err != nil {
		return nil, err
	}
	defer files[0].Close()
	return os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", files[0].Fd()))
}

// Stop ends the sandbox and all that runs in it.
func (i *Init) Stop() {
	if i.Root != nil {
		i.Root.Close()
	}
	_ = i.cmd.Process.Kill() // fails only if it has ended
	_ = i.cmd.Wait()         // reports the kill
	i.socket.Close()
}

// Process is a program that runs in a sandbox.
type Process struct {
	socket  *os.File
	replies *json.Decoder
}

// Start runs a program. A nil stream is /dev/null.
func (i *Init) Start(request Request, stdin, stdout, stderr *os.File) (*Process, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	socket, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	err = sendFiles(i.socket, theirs, cmp.Or(stdin, null), cmp.Or(stdout, null), cmp.Or(stderr, null))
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

// Kill ends the program and its process group.
func (p *Process) Kill() {
	_, _ = p.socket.Write([]byte(killWord)) // fails only if the program has ended
}
