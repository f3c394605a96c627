// Powermode is a headless coding agent for CI. It takes a task, works on it in a private sandbox until
// the checks pass, and leaves a verified branch and reports:
//
//	powermode run --goal "Accept ISO week dates" --verify "go test ./..."
//
// Stdout carries results, and stderr progress. The exit code is 0 only for a proved result.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"powermode/report"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A reader that goes away, as head does, must not kill a run before its reports are written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := execute(ctx)
	stop()
	os.Exit(code)
}

func execute(ctx context.Context) int {
	step, unfold := workflowStep(), func() {}
	if step != nil {
		unfold = step.Group("powermode")
	}
	cmd, err := newRootCommand().ExecuteContextC(ctx)
	unfold()
	ended := endingOf(ctx, err)
	if step != nil {
		ended.cause = errors.Join(ended.cause, tell(step, cmd, ended))
	}
	if ended.cause != nil {
		fmt.Fprint(os.Stderr, report.LogLines("powermode: ", ended.cause.Error()))
	}
	return ended.code
}
