package supervisor

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Request is a program to start. It travels over a socket of its own, on which the supervisor answers with
// one reply when the program has started and one when it has ended. Sending killWord ends it.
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

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make a socket close on exec in one step
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "sandbox"), nil
}

func sendFiles(socket *os.File, files ...*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	for {
		if err := unix.Sendmsg(int(socket.Fd()), []byte{0}, rights, nil, 0); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("sendmsg", err)
		}
	}
}

// receiveFiles returns io.EOF once the other end has gone.
func receiveFiles(socket *os.File, count int) ([]*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4*count))
	n, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, receiveFlags)
	if errors.Is(err, unix.EINTR) {
		return receiveFiles(socket, count)
	}
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	}
	if n == 0 {
		return nil, io.EOF
	}
	if count == 0 {
		return nil, nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("too many open files")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		unix.CloseOnExec(fd)
		files[i] = os.NewFile(uintptr(fd), "sandbox")
	}
	return files, err
}
