// Package actions tells GitHub Actions how a run ended: outputs, a step summary, log groups and annotations.
//
// Whatever a model or a test wrote is escaped, or printed behind a prefix, so it can never be a command.
package actions

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/report"
)

// Step is the workflow step that this process runs in.
type Step struct {
	// Log takes workflow commands.
	Log io.Writer
	// OutputFile and SummaryFile are GITHUB_OUTPUT and GITHUB_STEP_SUMMARY.
	OutputFile, SummaryFile string
}

// Group folds what is logged until end is called.
func (s Step) Group(title string) (end func()) {
	fmt.Fprintf(s.Log, "::group::%s\n", escape(plain.Line(title, 200)))
	return func() { fmt.Fprintln(s.Log, "::endgroup::") }
}

// Abort reports a command that ended before it had a report.
func (s Step) Abort(status session.Status, cause string) error {
	s.annotate("error", annotation{title: "powermode", text: cause})
	summary := "# powermode\n\nThere is no report.\n\n" + report.LogLines("    ", cause) // indented, it is code
	return errors.Join(appendTo(s.SummaryFile, summary), s.setOutputs([][2]string{{"status", string(status)}}))
}

// Finish reports a run. Its outputs tell of the task that rank puts highest, or of the last of those.
func (s Step) Finish(result *report.Report, rank func(session.Status) int, summarise bool) error {
	shown := &report.Task{Status: session.Unchanged} // a shard may have no task
	var errs []error
	for _, task := range result.Tasks {
		if cmp.Or(rank(task.Status)-rank(shown.Status), min(len(task.Branch), 1)-min(len(shown.Branch), 1)) >= 0 {
			shown = task
		}
		if summarise || task.Reason == session.Publish {
			errs = append(errs, s.explain(filepath.Join(result.Dir, task.ID)))
		}
	}
	cost := ""
	if spent := result.Usage; spent.CostUSD != nil {
		cost = strconv.FormatFloat(*spent.CostUSD, 'f', 4, 64)
	} else if spent == (session.Usage{}) {
		cost = "0"
	}
	summary, err := os.ReadFile(filepath.Join(result.Dir, report.SummaryName))
	if !summarise {
		summary = published(result)
	}
	return errors.Join(append(errs, err, appendTo(s.SummaryFile, string(summary)), s.setOutputs([][2]string{
		{"status", string(shown.Status)}, {"reason", string(shown.Reason)}, {"branch", shown.Branch}, {"commit", shown.Commit},
		{"pull-request-url", shown.PullRequest}, {"cost", cost}, {"report", filepath.Join(result.Dir, report.JSONName)}, {"out", result.Dir},
	}))...)
}

// published sums up what publishing did, where the run's own step has told the rest.
func published(result *report.Report) []byte {
	var lines strings.Builder
	for _, task := range result.Tasks {
		switch {
		case task.Reason == session.Publish:
			fmt.Fprintf(&lines, "%s: failed: %s\n", task.ID, plain.Line(task.Detail, 300))
		case task.Published:
			fmt.Fprintf(&lines, "%s: %s %s\n", task.ID, task.Branch, task.PullRequest)
		}
	}
	const most = 500_000 // a summary may hold 1 MiB
	return []byte("# powermode publish\n\n" + report.LogLines("    ", cmp.Or(plain.Clip(lines.String(), most), "Nothing was published.")))
}

func (s Step) setOutputs(outputs [][2]string) error {
	var text strings.Builder
	delimiter := rand.Text()
	for _, output := range outputs {
		fmt.Fprintf(&text, "%s<<%s\n%s\n%[2]s\n", output[0], delimiter, output[1])
	}
	return appendTo(s.OutputFile, text.String())
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
