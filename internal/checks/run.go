// Package checks finds a project's checks, runs them, and explains their failures.
package checks

import (
	"context"
	"io"
	"os"
	"time"

	"powermode/internal/session"
)

// Site is a workspace in which checks can run.
type Site interface {
	// Shell runs a script in the task's folder, with env added to its environment.
	Shell(ctx context.Context, script string, env []string, output io.Writer) (exitCode int, timedOut bool, err error)
	// Root is the repository's root, and Path is its absolute path as commands see it.
	Root() *os.Root
	Path() string
	// Dir is the task's folder, relative to Root.
	Dir() string
	// Touched lists the paths under Root that have been written, ignored ones too.
	Touched() ([]string, error)
}

// Run runs one command, and keeps its whole output in a log whose name starts with label.
func Run(ctx context.Context, site Site, logs *Logs, label, command string) (session.Check, error) {
	log, err := logs.Create(label)
	if err != nil {
		return session.Check{}, err
	}
	check := session.Check{Command: command, Log: log.Name}
	started := time.Now()
	check.ExitCode, check.TimedOut, err = site.Shell(ctx, command, nil, log)
	check.Seconds = time.Since(started).Seconds()
	if closeErr := log.Close(); err == nil {
		err = closeErr
	}
	if err == nil && !check.Green() {
		check.Excerpt, err = logs.Excerpt(log.Name, excerptSize)
	}
	return check, err
}
