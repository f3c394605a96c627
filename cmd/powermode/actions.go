package main

import (
	"os"

	"github.com/spf13/cobra"

	"powermode/internal/session"
	"powermode/report/actions"
)

// workflowStep is the GitHub Actions step that this process reports to, or nil. It goes by a variable and
// not by a flag, so that a bad flag is reported too.
func workflowStep() *actions.Step {
	if os.Getenv("POWERMODE_GITHUB") == "" {
		return nil
	}
	return &actions.Step{Log: os.Stderr, OutputFile: os.Getenv("GITHUB_OUTPUT"), SummaryFile: os.Getenv("GITHUB_STEP_SUMMARY")}
}

// tell reports any ending of a command to its step.
func tell(step *actions.Step, cmd *cobra.Command, ended *exit) error {
	switch {
	case ended.result != nil:
		return step.Finish(ended.result, codeOf, cmd.Name() != "publish")
	case ended.cause == nil:
		return nil
	case ended.code == exitCancelled:
		return step.Abort(session.Cancelled, ended.cause.Error())
	}
	return step.Abort(session.Errored, ended.cause.Error())
}
