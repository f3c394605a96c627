package main

import (
	"context"
	"errors"
	"fmt"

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
	// result is nil if the command has no report, or could not make it.
	result *report.Report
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
	return &exit{code, err, result}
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

// endingOf picks the code for what a command returned.
func endingOf(ctx context.Context, err error) *exit {
	switch ended, ok := errors.AsType[*exit](err); {
	case ok:
		return ended
	case err == nil:
		return &exit{code: exitOK}
	case ctx.Err() != nil:
		return &exit{code: exitCancelled, cause: context.Cause(ctx)}
	}
	return &exit{code: exitBadInput, cause: err}
}
