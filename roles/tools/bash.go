package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"powermode/sandbox"
	"powermode/sandbox/policy"
)

const bashOutputLimit = 12 << 10

type bashArgs struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty" description:"Seconds"`
}

// Bash runs a command in the sandbox.
var Bash = Define("bash", Writes, "Run a shell command in the working directory, with no input and no outside network.", bash)

func bash(ctx context.Context, w *Workspace, args bashArgs) (Result, error) {
	result := Result{Title: args.Command}
	if err := w.judge(args.Command); err != nil {
		return result, err
	}
	timeout := w.Timeout
	if args.Timeout > 0 && float64(args.Timeout) < timeout.Seconds() {
		timeout = time.Duration(args.Timeout) * time.Second
	}
	log, err := w.Logs.Create("bash")
	if err != nil {
		return result, err
	}
	defer w.Index.Invalidate()
	exit, err := sandbox.Run(ctx, w.View, sandbox.Script{Text: args.Command, Dir: w.Dir, Timeout: timeout}, log)
	if err := errors.Join(err, log.Close()); err != nil {
		return result, err
	}
	output, err := w.Logs.Excerpt(log.Name, bashOutputLimit)
	result.Output = cmp.Or(strings.TrimRight(output, "\n"), "(no output)")
	result.Metadata = map[string]string{"exit": fmt.Sprint(exit.Code), "log": log.Name}
	if exit.TimedOut {
		result.Output += fmt.Sprintf("\n[killed after %s]", timeout)
	} else if exit.Code != 0 {
		result.Output += fmt.Sprintf("\n[exit %d]", exit.Code)
	}
	return result, err
}

// judge applies the command policy.
func (w *Workspace) judge(command string) error { return denied(w.Policy.Judge(command)) }

// denied turns the policy's refusal into one that is reported.
func denied(err error) error {
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok {
		return &Denied{refusal.Rule}
	}
	return err
}
