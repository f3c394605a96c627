package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// commands is filled by the file of each command.
var commands []func() *cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "powermode",
		Short:             "A headless coding agent for CI: a task in, a verified branch and reports out",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: applyEnvironment,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}
