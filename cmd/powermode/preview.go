package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"powermode/internal/plain"
	"powermode/report"
	"powermode/runner"
)

// preview is --dry-run.
func (l *launch) preview(cmd *cobra.Command) error {
	preview, err := runner.DryRun(cmd.Context(), l.options)
	if err != nil {
		return err
	}
	announce(cmd, preview.Notices)
	if l.out.json {
		encoded, err := json.Marshal(preview)
		fmt.Fprintf(cmd.OutOrStdout(), "%s\n", plain.InertJSON(encoded))
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, task := range preview.Tasks {
		what := task.Title
		if task.Unfit != "" {
			what = "cannot run: " + task.Unfit
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", task.ID, ceiling(task.MaxCostUSD, task.MaxTokens), plain.Line(what, 300))
	}
	err = table.Flush()
	fmt.Fprintf(&text, "tasks: %d; the most that they can cost: %s\n", len(preview.Tasks), ceiling(preview.MaxCostUSD, preview.MaxTokens))
	fmt.Fprint(cmd.OutOrStdout(), report.LogLines("", text.String()))
	return err
}

func ceiling(usd *float64, tokens int) string {
	if usd == nil {
		return fmt.Sprintf("%d tokens, price unknown", tokens)
	}
	return fmt.Sprintf("$%.2f", *usd)
}
