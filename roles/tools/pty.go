package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"

	"powermode/sandbox"
	"powermode/sandbox/policy"
)

const (
	// The prompt holds the last exit code between these, so that a command's end can be told from its output.
	promptOpen, promptClose = "\x02exit=", "\x03"
	// shellScript turns off echo, line editing and history expansion, so that what runs is what was typed.
	shellScript = `stty -echo; export PS1='` + promptOpen + `$?` + promptClose + `' PS2=
command -v bash >/dev/null && exec bash --norc --noprofile --noediting +H +o history -i; exec sh -i`
	programScript = `command -v bash >/dev/null && exec bash --norc -c "$1"; exec sh -c "$1"`
	// longestLine is under what a terminal's line buffer holds; it drops the rest of a longer line.
	longestLine = 4000
)

// terminal is an interactive shell or program in a view.
type terminal struct {
	pty     *os.File
	process sandbox.Process
	keys    *policy.Keyboard
	screen  screen
	// done is closed once the program has ended and its output is read.
	done chan struct{}
}

// openShell returns a terminal whose shell is at its prompt.
func openShell(ctx context.Context, w *Workspace) (*terminal, error) {
	t, err := openTerminal(w, shellScript, "")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, eventWait)
	defer cancel()
	t.poll(ctx, func() bool { return t.screen.exit() != "" })
	if greeting := t.screen.take(); t.screen.exit() == "" {
		t.close()
		return nil, fmt.Errorf("the terminal's shell did not start: %s", greeting)
	}
	return t, nil
}

// openProgram returns a terminal that ends with its command. With no shell behind it to read what the
// program leaves unread, its input need not be judged as commands.
func openProgram(w *Workspace, command string) (*terminal, error) {
	if err := w.judge(command); err != nil {
		return nil, err
	}
	return openTerminal(w, programScript, command)
}

func openTerminal(w *Workspace, script, command string) (*terminal, error) {
	near, far, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a terminal; use bash: %w", err)
	}
	defer far.Close()
	t := &terminal{pty: near, keys: w.Policy.Keyboard(command), done: make(chan struct{})}
	err = pty.Setsize(near, &pty.Winsize{Rows: 50, Cols: 200})
	// The library leaves the file blocking, which would rule out deadlines.
	if err = errors.Join(err, syscall.SetNonblock(int(near.Fd()), true)); err == nil {
		t.process, err = w.View.Start(sandbox.Command{
			Args: []string{"sh", "-c", script, "sh", command}, Dir: w.Dir, TTY: true, Stdin: far, Stdout: far, Stderr: far,
			Env: []string{"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "PROMPT_COMMAND="},
		})
	}
	if err != nil {
		return nil, errors.Join(err, near.Close())
	}
	go t.follow()
	return t, nil
}

// follow keeps the screen current until the terminal's program ends.
func (t *terminal) follow() {
	defer close(t.done)
	var reader sync.WaitGroup
	reader.Go(func() { _, _ = io.Copy(&t.screen, struct{ io.Reader }{t.pty}) }) // a terminal's end is an error
	code, _ := t.process.Wait()                                                 // with the sandbox gone, the next call says so
	_ = t.pty.SetReadDeadline(time.Now().Add(time.Second))                      // a daemon may still hold the far end
	reader.Wait()
	t.screen.setExit(strconv.Itoa(code))
}

// send types a command and Enter, or other keys, if the policy lets them through.
func (t *terminal) send(w *Workspace, command, keys string) error {
	if command = strings.TrimSpace(command); command != "" {
		if t.screen.exit() == "" {
			return errors.New("this terminal is busy; send input to its program, or name another terminal")
		}
		if err := w.judge(command); err != nil {
			return err
		}
		if keys = command + "\n"; strings.Contains(command, "\n") {
			keys = "{ " + command + "\n}\n" // one prompt, at the end
		}
	}
	if keys == "" {
		return nil
	}
	if slices.ContainsFunc(strings.Split(keys, "\n"), func(line string) bool { return len(line) > longestLine }) {
		return fmt.Errorf("a terminal takes at most %d bytes a line; use bash", longestLine)
	}
	if err := denied(t.keys.Type(keys)); err != nil && command == "" && t.screen.exit() == "" {
		return fmt.Errorf("%w. Input that a shell might read is judged as commands; for other input, open a new terminal with the command `exec PROGRAM`", err)
	} else if err != nil {
		return err
	}
	if strings.ContainsAny(keys, "\r\n\x03\x04") {
		t.screen.setExit("")
	}
	_ = t.pty.SetWriteDeadline(time.Now().Add(promptWait)) // if this fails, so does the write
	if _, err := t.pty.WriteString(keys); err != nil && !t.ended() {
		return fmt.Errorf("the terminal takes no more input: %w", err)
	}
	return nil
}

// poll returns when ready does, the shell has ended, or the context has.
func (t *terminal) poll(ctx context.Context, ready func() bool) {
	for pause := time.Millisecond; !ready(); pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-ctx.Done():
			return
		case <-t.done:
			return
		case <-time.After(pause):
		}
	}
}

func (t *terminal) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *terminal) close() {
	t.process.Kill()
	<-t.done
	t.pty.Close()
}
