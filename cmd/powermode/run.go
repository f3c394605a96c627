package main

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"powermode/internal/session"
	"powermode/runner"
)

// launch is the flags that run and fixup share.
type launch struct {
	options runner.Options
	out     output
	dryRun  bool
}

func newRunCommand() *cobra.Command {
	var l launch
	cmd := &cobra.Command{
		Use:   "run [TASK…]",
		Short: "Run task files, or folders of them, and leave a verified branch for each",
		Example: `  powermode run task.yaml
  powermode run --verify "go test ./..." --apply
  powermode run --goal "Accept ISO week dates" --out reports
  powermode run tasks/ --jobs 8 --shard 1/4 --budget-usd 50`,
		RunE: l.start,
	}
	l.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&l.options.Flags.Base, "base", "", "for a reviewer, the `ref` that the diff starts from")
	cmd.Flags().Func("fail-on", "for a reviewer, the mildest `severity` that fails the task: low, medium, high or critical", func(value string) error {
		l.options.Flags.FailOn = session.Severity(value)
		if !slices.Contains(session.Severities, l.options.Flags.FailOn) {
			return errors.New("use low, medium, high or critical")
		}
		return nil
	})
	cmd.Flags().BoolVar(&l.options.Combine, "combine", false, "also merge the tasks that pass into one verified branch")
	cmd.Flags().BoolVar(&l.options.KeepGoing, "keep-going", false, "start every task, even after many have failed alike")
	cmd.Flags().BoolVar(&l.options.Fresh, "fresh", false, "make no use of the branches that earlier runs left")
	return cmd
}

func (l *launch) addFlags(flags *pflag.FlagSet) {
	addTaskFlags(flags, &l.options)
	addConfinementFlags(flags, &l.options)
	l.out.addFlags(flags)
	flags.StringVar(&l.options.Flags.Agent, "agent", "", "the `name` of the agent: build, plan, a role or a custom agent (default: the task's, else build)")
	flags.IntVar(&l.options.Jobs, "jobs", 1, "run `N` tasks at a time")
	flags.Var(&l.options.Shard, "shard", "run only the I-th of N parts of the tasks, counting from 1")
	flags.BoolVar(&l.options.Apply, "apply", false, "also merge the verified change into the working tree")
	flags.BoolVar(&l.dryRun, "dry-run", false, "list the tasks and the most that they can cost, and run nothing")
}

func (l *launch) start(cmd *cobra.Command, args []string) error {
	flags := &l.options.Flags
	l.options.TaskFiles, flags.Goal = args, strings.TrimSpace(flags.Goal)
	switch budget := l.options.BudgetUSD; {
	case cmd.Flags().Changed("goal") && flags.Goal == "" && len(args)+len(flags.Verify) == 0 && !l.options.Fixup:
		return errors.New("--goal is empty; give it words, or leave it out to make the checks pass")
	case l.options.Jobs < 1:
		return errors.New("--jobs must be 1 or more")
	case cmd.Flags().Changed("budget-tokens") && l.options.BudgetTokens < 1:
		return errors.New("--budget-tokens must be 1 or more")
	case !cmd.Flags().Changed("budget-usd"):
	case budget <= 0 || math.IsNaN(budget) || math.IsInf(budget, 0):
		return errors.New("--budget-usd must be a number above 0")
	}
	if l.dryRun {
		return l.preview(cmd)
	}
	return l.out.run(cmd, l.options)
}

func addTaskFlags(flags *pflag.FlagSet, options *runner.Options) {
	options.Environ = os.Environ()
	flags.StringVar(&options.Flags.Goal, "goal", "", "what to achieve, in words (default: make the checks pass)")
	flags.StringArrayVar(&options.Flags.Verify, "verify", nil, "a `command` that must pass; may be repeated (default: detected)")
	flags.StringVar(&options.Dir, "dir", ".", "the repository, or a `folder` in it")
	flags.StringVar(&options.Out, "out", "", "the `folder` for reports (default: a new one in the user's cache)")
	flags.StringVar(&options.Model, "model", "", "the model, as `provider/name`")
	flags.StringVar(&options.Branch, "branch", "", "the branch to make (default: powermode/<id>)")
	flags.StringVar(&options.Replay, "replay", "", "take the model's replies from the run in this `folder`")
	flags.Float64Var(&options.BudgetUSD, "budget-usd", 0, "the most that the whole run may spend, in `dollars` (default 25)")
	flags.IntVar(&options.BudgetTokens, "budget-tokens", 0,
		"the most `tokens` that the whole run may use (default 10000000, of models with no known price)")
}
