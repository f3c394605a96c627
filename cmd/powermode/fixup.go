package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"powermode/internal/session"
	"powermode/report"
)

func newFixupCommand() *cobra.Command {
	var l launch
	cmd := &cobra.Command{
		Use:   "fixup [TASK]",
		Short: "Check what is staged, and repair it if it fails: a pre-commit hook",
		Example: `  powermode fixup
  powermode fixup --verify "ruff check {{files}}" --stage`,
		Args: cobra.MaximumNArgs(1),
		RunE: l.fixup,
	}
	l.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&l.options.Stage, "stage", false, "stage the repair and exit 0, so that the commit goes ahead with it")
	return cmd
}

func (l *launch) fixup(cmd *cobra.Command, args []string) error {
	if l.options.Branch != "" {
		return errors.New("fixup makes no branch; drop --branch, or use `powermode run`")
	}
	if l.options.Shard.Count > 1 {
		return errors.New("fixup has one task, which most shards would pass without checking; drop --shard")
	}
	toReview := false
	l.options.Fixup = true
	l.options.Reported = func(result *report.Report, dir string) {
		for _, task := range result.Tasks {
			if task.Summary.Files > 0 {
				fmt.Fprint(cmd.ErrOrStderr(), report.LogLines("patch: ", filepath.Join(dir, task.ID, report.PatchName)))
			}
			toReview = task.Status == session.Passed && !l.options.Stage
		}
	}
	err := l.start(cmd, args)
	if ended, ok := errors.AsType[*exit](err); ok && ended.code == exitOK && toReview {
		ended.code, ended.cause = exitFailed, errors.New("the staged files were repaired; review that with `git diff`, stage it, and commit again")
	}
	return err
}
