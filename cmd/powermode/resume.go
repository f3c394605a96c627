package main

import (
	"os"

	"github.com/spf13/cobra"

	"powermode/runner"
)

func newResumeCommand() *cobra.Command {
	options := runner.Options{Resume: &runner.Resumption{}, Environ: os.Environ()}
	var out output
	cmd := &cobra.Command{
		Use:   "resume DIR",
		Short: "Continue the run whose --out was DIR, without paying twice",
		Args:  cobra.ExactArgs(1),
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			options.Resume.ModelNamed = cmd.Flags().Changed("model") // before a variable can fill the flag
			return applyEnvironment(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Out = args[0]
			return out.run(cmd, options)
		},
	}
	flags, more := cmd.Flags(), &options.Flags
	flags.StringVar(&options.Resume.Message, "message", "", "a further instruction, with which a finished task carries on too")
	flags.Float64Var(&more.Budget.USD, "budget-usd", 0, "raise the limits in `dollars` to this")
	flags.IntVar(&more.Budget.Tokens, "budget-tokens", 0, "raise the limits in `tokens` to this")
	flags.Float64Var(&more.Budget.Minutes, "budget-minutes", 0, "raise each task's limit to `N` minutes")
	flags.IntVar(&more.MaxIterations, "max-iterations", 0, "raise each task's limit to `N` iterations")
	flags.StringVar(&options.Dir, "dir", "", "the `repository` (default: where the run began if that exists, else here)")
	flags.StringVar(&options.Model, "model", "", "the model, as `provider/name` (default: the run's)")
	addConfinementFlags(flags, &options)
	out.addFlags(flags)
	return cmd
}
