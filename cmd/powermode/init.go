package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"powermode/internal/plain"
	"powermode/runner/starter"
)

func newInitCommand() *cobra.Command {
	options := starter.Options{Environ: os.Environ()}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starting config and task for this project; no file is overwritten",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			verify, files, err := starter.Write(cmd.Context(), options)
			for _, file := range files {
				verb := "wrote"
				if file.Kept {
					verb = "left the existing"
				}
				fmt.Fprintln(cmd.OutOrStdout(), verb, file.Path)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "checks: %s\nnext: powermode doctor, then powermode run %s\n", plain.Inert(strings.Join(verify, "; ")), starter.TaskFile)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&options.Dir, "dir", ".", "the `repository`")
	cmd.Flags().StringArrayVar(&options.Verify, "verify", nil, "a `command` that must pass; may be repeated (default: detected)")
	cmd.Flags().BoolVar(&options.Workflow, "workflow", false, "also write a nightly GitHub Actions workflow")
	cmd.Flags().BoolVar(&options.Hook, "hook", false, "also write a git pre-commit hook that runs fixup")
	return cmd
}
