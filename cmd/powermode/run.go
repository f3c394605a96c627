package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"powermode/runner"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand() *cobra.Command {
	var (
		options runner.Options
		out     output
	)
	cmd := &cobra.Command{
		Use:   "run [TASK…]",
		Short: "Run task files, or folders of them, and leave a verified branch for each",
		Example: `  powermode run task.yaml
  powermode run --verify "go test ./..."
  powermode run --goal "Accept ISO week dates" --out reports`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.TaskFiles = args
			return out.run(cmd, options)
		},
	}
	addTaskFlags(cmd.Flags(), &options)
	addConfinementFlags(cmd.Flags(), &options)
	out.addFlags(cmd.Flags())
	return cmd
}

func addTaskFlags(flags *pflag.FlagSet, options *runner.Options) {
	options.Environ = os.Environ()
	flags.StringVar(&options.Goal, "goal", "", "what to achieve, in words (default: make the checks pass)")
	flags.StringArrayVar(&options.Verify, "verify", nil, "a `command` that must pass; may be repeated (default: detected)")
	flags.StringVar(&options.Dir, "dir", ".", "the repository, or a `folder` in it")
	flags.StringVar(&options.Out, "out", "", "the `folder` for reports (default: a new one in the user's cache)")
	flags.StringVar(&options.Model, "model", "", "the model, as `provider/name`")
	flags.StringVar(&options.Branch, "branch", "", "the branch to make (default: powermode/<id>)")
	flags.StringVar(&options.Replay, "replay", "", "take the model's replies from the run in this `folder`")
}
