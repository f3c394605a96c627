package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"powermode/sandbox"
)

const (
	mostTerminals = 8
	// A call waits this long for the prompt, or for the text or port that it names.
	promptWait, eventWait = 2 * time.Second, 30 * time.Second
)

type terminalArgs struct {
	Name    string  `json:"name,omitempty" description:"Of the terminal, to have several"`
	Command string  `json:"command,omitempty"`
	Input   string  `json:"input,omitempty" description:"Keys to type; \\n is Enter, \\u0003 Ctrl-C"`
	Until   string  `json:"until,omitempty" description:"Wait for this output"`
	Port    int     `json:"port,omitempty" description:"Wait for this port"`
	Wait    float64 `json:"wait,omitempty" description:"Most seconds"`
	Kill    bool    `json:"kill,omitempty"`
}

// Terminals is the terminals of one session. Its calls run one at a time, so it needs no lock.
type Terminals struct{ open map[string]*terminal }

// Tool returns the tool that drives them.
func (ts *Terminals) Tool() Tool {
	return Define("terminal", Writes, "Type into a shell on a pty, which lasts until your turn ends, and get its new output. For servers and interactive programs.", ts.call)
}

// Close ends every terminal, with all that it started.
func (ts *Terminals) Close() {
	for _, t := range ts.open {
		t.close()
	}
	ts.open = nil
}

func (ts *Terminals) call(ctx context.Context, w *Workspace, args terminalArgs) (Result, error) {
	name := cmp.Or(args.Name, "main")
	result := Result{Title: cmp.Or(args.Command, name), Metadata: map[string]string{"terminal": name}}
	if args.Port < 0 || args.Port > 65535 {
		return result, errors.New("port must be from 1 to 65535")
	}
	if args.Command != "" && args.Input != "" {
		return result, errors.New("give command or input, not both")
	}
	defer w.Index.Invalidate()
	t, err := ts.send(ctx, w, name, args)
	if err != nil {
		return result, err
	}
	var status string
	if !args.Kill || args.Command+args.Input != "" {
		status = t.await(ctx, w, args)
	}
	if args.Kill || t.ended() {
		t.close()
		delete(ts.open, name)
		status += " [the terminal is closed]"
	}
	result.Output = strings.TrimSpace(t.screen.take() + "\n" + strings.TrimSpace(status))
	return result, context.Cause(ctx)
}

// send types what a call gives into the terminal of that name, which it opens if need be.
func (ts *Terminals) send(ctx context.Context, w *Workspace, name string, args terminalArgs) (t *terminal, err error) {
	switch t = ts.open[name]; {
	case t != nil:
		return t, t.send(w, args.Command, args.Input)
	case args.Command+args.Input == "":
		return nil, fmt.Errorf("no terminal %q is open; a command opens one", name)
	case len(ts.open) == mostTerminals:
		return nil, fmt.Errorf("%d terminals are open, which is the most; kill one", mostTerminals)
	case strings.HasPrefix(args.Command, "exec "):
		t, err = openProgram(w, args.Command)
		args.Command = ""
	default:
		t, err = openShell(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	if ts.open == nil {
		ts.open = map[string]*terminal{}
	}
	ts.open[name] = t
	return t, t.send(w, args.Command, args.Input)
}

// await waits for what a call asks, and says how things then stand.
func (t *terminal) await(ctx context.Context, w *Workspace, args terminalArgs) string {
	limit := promptWait
	if args.Wait > 0 {
		limit = time.Duration(min(args.Wait, w.Timeout.Seconds()) * float64(time.Second))
	} else if args.Until != "" || args.Port != 0 {
		limit = min(eventWait, w.Timeout)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var goal string
	reached := func() bool { return t.screen.exit() != "" }
	switch {
	case args.Port != 0:
		goal, reached = fmt.Sprintf("port %d", args.Port), func() bool { return listening(ctx, w, args.Port) }
	case args.Until != "":
		goal, reached = fmt.Sprintf("%q", args.Until), func() bool { return t.screen.has(args.Until) }
	}
	var met bool
	t.poll(ctx, func() bool {
		exit := t.screen.exit() // after a success, what is awaited may yet come from the background
		met = reached()
		return met || exit != "" && exit != "0"
	})
	met = met || reached() // the last output may have come with the program's end
	status := "[still running]"
	if exit := t.screen.exit(); exit != "" {
		status = "[exit " + exit + "]"
	}
	switch {
	case goal == "":
		return status
	case met:
		return "[saw " + goal + "] " + status
	}
	return "[did not see " + goal + "] " + status
}

// listening tries a port from inside the sandbox, which has a network of its own.
func listening(ctx context.Context, w *Workspace, port int) bool {
	probe := fmt.Sprintf("(: </dev/tcp/127.0.0.1/%d) || (: </dev/tcp/::1/%[1]d)", port)
	exit, err := sandbox.Run(ctx, w.View, sandbox.Script{Text: probe, Dir: w.Dir}, io.Discard)
	return err == nil && exit.Code == 0
}
