package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"powermode/internal/config"
	"powermode/report"
	"powermode/runner"
)

func newSessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sessions [DIR…]",
		Short: "List runs and their sessions, with status, cost and summary",
		Long:  "List the runs in the given folders, or those that were given no --out. DIR is a run's --out, or a folder of them.",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			runs, err := runsIn(dirs)
			if len(dirs) == 0 {
				if runs, err = report.FindRuns(runner.RunsDir()); len(runs) == 0 && err == nil {
					cmd.PrintErr(report.LogLines("no runs in ", runner.RunsDir()+"; name the --out of a run to list it"))
				}
			}
			errs := []error{err}
			for _, run := range runs {
				fmt.Fprint(cmd.OutOrStdout(), report.LogLines("run ", run.Dir))
				for _, id := range run.IDs {
					task, err := report.LoadTask(filepath.Join(run.Dir, id))
					if err == nil {
						err = task.WriteListing(cmd.OutOrStdout())
					}
					errs = append(errs, err) // one unreadable journal hides no other
				}
			}
			return errors.Join(errs...)
		},
	}
}

// runsIn finds the runs in folders that the user named, each of which must have one.
func runsIn(dirs []string) (runs []report.Run, err error) {
	for _, dir := range dirs {
		found, err := report.FindRuns(dir)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no run; name a folder that was given as --out", dir)
		}
		runs = append(runs, found...)
	}
	return runs, nil
}

func newShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show DIR [SESSION]",
		Short: "Print the transcripts of a run, reasoning included",
		Long:  "Print the transcripts of the run whose --out was DIR. SESSION is a session's id, a role, a task's id, or TASK/SESSION.",
		Example: `  powermode show reports
  powermode show reports editor-2
  powermode show reports fix-parser/verifier`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			runs, err := runsIn(args[:1])
			if err != nil {
				return err
			}
			if len(runs) > 1 {
				return fmt.Errorf("%s holds %d runs; name one of those that `powermode sessions` lists", args[0], len(runs))
			}
			return show(cmd, runs[0], strings.Join(args[1:], ""))
		},
	}
}

func show(cmd *cobra.Command, run report.Run, wanted string) error {
	var others []string
	shown := false
	for _, id := range run.IDs {
		task, err := report.LoadTask(filepath.Join(run.Dir, id))
		if err != nil {
			return err
		}
		for _, s := range task.Sessions {
			if name := strings.TrimPrefix(wanted, id+"/"); name != "" && name != id && name != s.ID && name != s.AgentID {
				others = append(others, s.ID)
				continue
			}
			if err := task.WriteTranscript(cmd.OutOrStdout(), s); err != nil {
				return err
			}
			shown = true
		}
	}
	switch {
	case shown:
		return nil
	case len(others) > 0:
		slices.Sort(others)
		return fmt.Errorf("%s has no session %q; %s", run.Dir, wanted, config.Suggest(wanted, slices.Compact(others)))
	}
	cmd.PrintErrln("This run called no model, so it has no transcript.")
	return nil
}
