package nsinit

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Spec describes the sandbox to build.
type Spec struct {
	// Scratch is the folder that the layers of Overlays are relative to.
	Scratch string
	// Overlays are writable in private. The first is the repository.
	Overlays []Overlay
	// ReadOnly lists paths below the Emptied folders that stay visible.
	ReadOnly []string
	// Network shares the host's network.
	Network bool
}

// Overlay is one overlayfs mount.
type Overlay struct {
	Target      string
	Lower       []string
	Upper, Work string
}

// Emptied lists the folders that a sandbox sees empty, since hosts keep sockets and other users' files there.
var Emptied = []string{"/tmp", "/var/tmp", "/run"}

// Request is a program to start. It travels over a socket of its own, on which init answers with one
// reply when the program has started and one when it has ended. Sending killWord ends it.
type Request struct {
	Args []string
	Dir  string
	Env  []string
	// TTY makes the standard input the controlling terminal, and the whole session end with the program.
	TTY bool
}

const killWord = "{}"

type reply struct {
	Error string
	Exit  int
}

func socketPair(kind int) (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "sandbox"), nil
}

func sendFiles(socket *os.File, files ...*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	for {
		if err := unix.Sendmsg(int(socket.Fd()), []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("sendmsg", err)
		}
	}
}

// receiveFiles returns io.EOF once the other end has gone.
func receiveFiles(socket *os.File, count int) ([]*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4*count))
	_, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EINTR) {
		return receiveFiles(socket, count)
	}
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, io.EOF
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "sandbox")
	}
	return files, err
}
