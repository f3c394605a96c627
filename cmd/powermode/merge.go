package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"powermode/report"
	"powermode/runner"
)

func newReportCommand() *cobra.Command {
	var out string
	merge := &cobra.Command{
		Use:     "merge DIR… --out DIR",
		Short:   "Join the shards of a batch into one run",
		Long:    "Join runs into one, which exits as if it had been one batch. DIR is a shard's --out, or a folder of them.",
		Example: "  powermode report merge shard-1 shard-2 --out reports",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if out == "" {
				return errors.New("pass --out, a new folder for the joined run")
			}
			runs, err := runsIn(dirs)
			if err != nil {
				return err
			}
			result, err := report.Merge(runs, out)
			if err != nil {
				return err
			}
			incomplete := runner.CheckWhole(runs)
			if incomplete != nil {
				result.Missing = strings.Split(incomplete.Error(), "\n")
			}
			err = errors.Join(result.Write(out), result.SaveMissing())
			new(output).summarise(cmd, result, out)
			return exitWith(result, errors.Join(err, incomplete))
		},
	}
	merge.Flags().StringVar(&out, "out", "", "the `folder` for the joined run")
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Work on the reports of finished runs",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() }, // without this, a misspelt `merge` exits 0
	}
	cmd.AddCommand(merge)
	return cmd
}
