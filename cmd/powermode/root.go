package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "powermode",
		Short:             "A headless coding agent for CI: a task in, a verified branch and reports out",
		Version:           versionOf(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: applyEnvironment,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRunCommand(), newResumeCommand(), newFixupCommand(), newVerifyCommand(), newPublishCommand(),
		newSessionsCommand(), newShowCommand(), newCancelCommand(), newReportCommand(), newInitCommand(), newDoctorCommand(),
	)
	return root
}

// version is set by a release's build.
var version string

func versionOf() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(build.Main.Version, "(devel)")
	}
	return version
}
