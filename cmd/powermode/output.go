package main

import (
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"powermode/internal/session"
	"powermode/report"
	"powermode/runner"
)

// output is how a command shows a run: progress on stderr, and results or events on stdout.
type output struct {
	json bool
}

func (o *output) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.json, "json", false, "write events to stdout as JSON Lines")
}

// run plans and carries out a run, and ends the command with its exit code.
func (o *output) run(cmd *cobra.Command, options runner.Options) error {
	options.Observe = o.observer(cmd)
	plan, err := runner.NewPlan(cmd.Context(), options)
	if err != nil {
		return err
	}
	result, err := plan.Run(cmd.Context())
	if result != nil {
		o.summarise(cmd, result, plan.Out)
	}
	return exitWith(result, err)
}

func (o *output) observer(cmd *cobra.Command) session.Observer {
	observers := []session.Observer{report.Progress(cmd.ErrOrStderr())}
	if o.json {
		observers = append(observers, report.JSONLines(cmd.OutOrStdout()))
	}
	var mu sync.Mutex
	return func(event session.Event) {
		mu.Lock()
		defer mu.Unlock()
		for _, observe := range observers {
			observe(event)
		}
	}
}

func (o *output) summarise(cmd *cobra.Command, result *report.Report, dir string) {
	w := cmd.OutOrStdout()
	if o.json {
		w = cmd.ErrOrStderr()
	}
	for _, task := range result.Tasks {
		line := task.Headline()
		if task.Branch != "" {
			line += ", on " + task.Branch
		}
		fmt.Fprint(w, report.LogLines(task.ID+": ", line))
	}
	fmt.Fprint(w, report.LogLines("reports: ", dir))
}
