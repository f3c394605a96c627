package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"powermode/internal/session"
)

// Script is shell text to run in a view.
type Script struct {
	Text string
	// Dir is relative to the repository's root.
	Dir string
	Env []string
	// Strict makes any failing line or stage of a pipe fail the script, so that `test | tee` cannot hide one.
	Strict bool
	// AsTyped is that of its Command.
	AsTyped bool
	// Timeout is zero for no limit but the context's.
	Timeout time.Duration
}

// Exit is how a script ended.
type Exit struct {
	Code     int
	TimedOut bool
}

var hasBash = sync.OnceValue(func() bool {
	_, err := exec.LookPath("bash")
	return err == nil
})

func (s Script) args() []string {
	shell, strict := []string{"sh"}, []string{"-e"}
	if hasBash() {
		shell, strict = []string{"bash", "--norc"}, []string{"-eo", "pipefail"}
	}
	if s.Strict {
		shell = append(shell, strict...)
	}
	return append(shell, "-c", s.Text)
}

// Run runs a script with no input, and copies both its streams to output. It returns when the shell
// exits, even if a child lives on. The error is for a script that could not run, or a context that ended.
func Run(ctx context.Context, view View, script Script, output io.Writer) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return Exit{}, err
	}
	process, err := view.Start(Command{
		Args: script.args(), Dir: script.Dir, Env: script.Env, AsTyped: script.AsTyped, Stdout: writer, Stderr: writer,
	})
	writer.Close()
	if err != nil {
		reader.Close()
		return Exit{}, err
	}
	limited := ctx
	if script.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, script.Timeout)
		defer cancel()
	}
	spare := context.AfterFunc(limited, process.Kill)
	finish := relay(reader, output)
	code, err := process.Wait()
	killed := !spare()
	if copyErr := finish(); err == nil {
		err = copyErr
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return Exit{Code: code, TimedOut: killed}, err
}

// relay copies a pipe to output until finish is called, which also copies what the pipe then holds.
// Later output is discarded, so that a child left running neither blocks nor dies of SIGPIPE.
func relay(pipe *os.File, output io.Writer) (finish func() error) {
	done := make(chan error, 1)
	go func() {
		defer pipe.Close()
		done <- copyUntilDeadline(pipe, output)
		_, _ = io.Copy(io.Discard, pipe)
	}()
	return func() error {
		_ = pipe.SetReadDeadline(time.Now()) // fails only once the pipe is closed
		return <-done
	}
}

func copyUntilDeadline(pipe *os.File, output io.Writer) (err error) {
	defer session.CatchPanic(&err) // the output may be a parser
	if _, err := io.Copy(output, struct{ io.Reader }{pipe}); !os.IsTimeout(err) {
		return err
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	if err := pipe.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	// One read empties a pipe, whose capacity is at most 1 MiB unless root raised it.
	buffer, n := make([]byte, 1<<20), 0
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) }); err != nil {
		return err
	}
	_, err = output.Write(buffer[:max(n, 0)])
	return err
}
