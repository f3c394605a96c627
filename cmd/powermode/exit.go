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
}

func (e *exit) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.cause) }

// reported is an exit that has a report, unless that could not be made.
type reported struct {
	*exit
	result *report.Report
}

func (r reported) Unwrap() error { return r.exit }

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
	return reported{&exit{code, err}, result}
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

// endingOf picks the code for what a command returned, and finds its report if it has one.
func endingOf(ctx context.Context, err error) reported {
	if ended, ok := errors.AsType[reported](err); ok {
		return ended
	}
	switch ended, ok := errors.AsType[*exit](err); {
	case ok:
		return reported{exit: ended}
	case err == nil:
		return reported{exit: &exit{code: exitOK}}
	case ctx.Err() != nil:
		return reported{exit: &exit{exitCancelled, context.Cause(ctx)}}
	}
	return reported{exit: &exit{exitBadInput, err}}
}
