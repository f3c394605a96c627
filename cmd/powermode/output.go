package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"powermode/internal/session"
	"powermode/report"
	"powermode/report/live"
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
	var mu sync.Mutex
	observe := o.lines(cmd)
	options.Observe = func(event session.Event) {
		mu.Lock()
		defer mu.Unlock()
		observe(event)
	}
	options.KeepIdle = workflowStep() != nil // which has to read the folder
	plan, err := runner.NewPlan(cmd.Context(), options)
	if err != nil {
		return err
	}
	announce(cmd, plan.Notices())
	closeView := func() {}
	if terminal, ok := cmd.ErrOrStderr().(*os.File); ok && !o.json && live.Suits(terminal, os.Getenv) {
		view := live.Start(terminal, plan.Len())
		observe, closeView = view.Observe, view.Close
	}
	result, err := plan.Run(cmd.Context())
	closeView()
	if result != nil {
		o.summarise(cmd, result, result.Dir)
	}
	return exitWith(result, err)
}

func announce(cmd *cobra.Command, notices []string) {
	for _, notice := range notices {
		cmd.PrintErr(report.LogLines("", notice))
	}
}

// lines shows events without the live view.
func (o *output) lines(cmd *cobra.Command) session.Observer {
	progress, events := report.Progress(cmd.ErrOrStderr()), report.JSONLines(cmd.OutOrStdout())
	return func(event session.Event) {
		if progress(event); o.json {
			events(event)
		}
	}
}

// summarise prints how each task ended, and names dir unless the reports were not kept.
func (o *output) summarise(cmd *cobra.Command, result *report.Report, dir string) {
	w := cmd.OutOrStdout()
	if o.json {
		w = cmd.ErrOrStderr()
	}
	for _, lack := range result.Missing {
		fmt.Fprint(w, report.LogLines("incomplete: ", lack))
	}
	for _, task := range result.Tasks {
		line := task.Headline()
		if task.Branch != "" {
			line += ", on " + task.Branch
		}
		fmt.Fprint(w, report.LogLines(task.ID+": ", line))
		for _, caveat := range task.Caveats {
			fmt.Fprint(w, report.LogLines(task.ID+": caveat: ", caveat))
		}
		if task.Answers() {
			printAnswer(cmd, w, filepath.Join(dir, task.ID))
		}
	}
	if dir != "" {
		fmt.Fprint(w, report.LogLines("reports: ", dir))
	}
}

func printAnswer(cmd *cobra.Command, w io.Writer, dir string) {
	task, err := report.LoadTask(dir)
	if err != nil {
		cmd.PrintErr(report.LogLines("powermode: ", err.Error()))
		return
	}
	fmt.Fprint(w, report.LogLines("", task.Result()))
}
