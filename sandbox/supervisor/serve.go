package supervisor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

const programName = "powermode-sandbox"

func init() {
	if os.Args[0] != programName {
		return
	}
	// Capabilities and Landlock's rules belong to a thread, so one thread takes them on and starts every
	// command. It is not the main one, which therefore stays out of the commands' reach.
	go func() {
		runtime.LockOSThread()
		if err := serve(); !errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr, err)
		}
		unix.Exit(0) // os.Exit would linger for a second under the race detector
	}()
	select {}
}

// serve runs until the parent closes the socket, or dies.
func serve() error {
	const socketFD = 3
	socket := os.NewFile(socketFD, "parent")
	if err := withholdDescriptors(); err != nil {
		return err
	}
	var spec Spec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	files, err := confine(spec)
	if err != nil {
		return err
	}
	if err := sendFiles(socket, files...); err != nil || spec.filesOnly() {
		return cmp.Or(err, io.EOF)
	}
	for _, file := range files {
		file.Close()
	}
	// Go's handlers would let a command end this process with a signal. Ignoring them would be inherited.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT)
	running := &children{sockets: map[int]*os.File{}}
	defer running.killAll()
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

// withholdDescriptors keeps from commands the socket, and whatever the runner's caller left open.
func withholdDescriptors() error {
	dir, err := os.Open(descriptorsDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}
