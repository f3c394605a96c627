// Powermode is a headless coding agent for CI. It takes a task, works on it in a private sandbox until
// the checks pass, and leaves a verified branch and reports:
//
//	powermode run --goal "Accept ISO week dates" --verify "go test ./..."
//
// Stdout carries results, and stderr progress. The exit code is 0 only for a proved result.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A reader that goes away, as head does, must not kill a run before its reports are written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := newRootCommand()
	code := exitCode(ctx, root.ExecuteContext(ctx), root.ErrOrStderr())
	stop()
	os.Exit(code)
}
