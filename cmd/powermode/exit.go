package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"powermode/internal/session"
	"powermode/report"
)

// The exit codes.
const (
	exitOK        = 0
	exitFailed    = 1
	exitBadInput  = 2
	exitError     = 3
	exitCancelled = 130
)

// exit is the error of a command that got as far as running something. Any other error is bad input.
type exit struct {
	code int
	// cause is nil if all has been said.
	cause error
}

func (e *exit) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.cause) }

// exitWith ends a command with the highest code of a report's tasks. The error is a failure to write it.
func exitWith(result *report.Report, err error) error {
	code := exitOK
	if err != nil {
		code = exitError
	}
	if result != nil {
		for _, task := range result.Tasks {
			code = max(code, codeOf(task.Status))
		}
	}
	return &exit{code, err}
}

func codeOf(status session.Status) int {
	switch {
	case status.OK():
		return exitOK
	case status == session.Cancelled:
		return exitCancelled
	case status == session.Errored:
		return exitError
	}
	return exitFailed
}

// exitCode says what went wrong, if that is still unsaid, and picks the code.
func exitCode(ctx context.Context, err error, stderr io.Writer) int {
	code := exitBadInput
	switch ended, ok := errors.AsType[*exit](err); {
	case err == nil:
		return exitOK
	case ok:
		code, err = ended.code, ended.cause
	case ctx.Err() != nil:
		code, err = exitCancelled, context.Cause(ctx)
	}
	if err != nil {
		fmt.Fprint(stderr, report.LogLines("powermode: ", err.Error()))
	}
	return code
}
