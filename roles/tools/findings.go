package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/session"
)

type findingsArgs struct {
	Summary  string `json:"summary"`
	Findings []struct {
		File     string `json:"file"`
		Line     int    `json:"line" description:"In the file as it is now; 0 for the whole file"`
		Severity string `json:"severity" enum:"low,medium,high,critical"`
		Message  string `json:"message" description:"What goes wrong, and the fix"`
	} `json:"findings"`
}

// translate lets findings speak for themselves.
func (findingsArgs) translate(given map[string]any) {
	if given["summary"] == nil {
		given["summary"] = ""
	}
}

// Findings ends a review.
var Findings = Define("findings", EndsTurn, "End the review, with every finding. The list may be empty.",
	func(ctx context.Context, w *Workspace, args findingsArgs) (Result, error) {
		review, err := w.review(args)
		for _, finding := range review.Findings {
			if err == nil && finding.Line > 0 {
				if _, err = w.Quote(ctx, w.show(finding.File), finding.Line, finding.Line); err != nil {
					err = fmt.Errorf("nothing was noted, since %s cannot be read (for a deleted file, give line 0): %w", finding.Place(), err)
				}
			}
		}
		return Result{Title: args.Summary, Output: "Noted."}, err
	})

// Review joins what completed calls of Findings reported.
func (w *Workspace) Review(calls []*session.Call) (session.Reviewed, error) {
	var whole findingsArgs
	for _, call := range calls {
		args, err := Arguments[findingsArgs](call.Input)
		if err != nil {
			return session.Reviewed{}, err
		}
		whole.Summary, whole.Findings = whole.Summary+"\n"+args.Summary, append(whole.Findings, args.Findings...)
	}
	return w.review(whole)
}

func (w *Workspace) review(args findingsArgs) (session.Reviewed, error) {
	review := session.Reviewed{Summary: strings.TrimSpace(args.Summary), Findings: []session.Finding{}}
	for i, given := range args.Findings {
		severity := session.Severity(strings.ToLower(given.Severity))
		if given.File == "" || given.Line < 0 || strings.TrimSpace(given.Message) == "" || !slices.Contains(session.Severities, severity) {
			return review, fmt.Errorf("finding %d needs a file, a line, a message and a severity from %v", i+1, session.Severities)
		}
		file, err := w.resolveLinks(given.File, false)
		if err != nil {
			return review, err
		}
		review.Findings = append(review.Findings, session.Finding{File: file, Line: given.Line, Severity: severity, Message: given.Message})
	}
	slices.SortStableFunc(review.Findings, func(a, b session.Finding) int {
		return cmp.Compare(slices.Index(session.Severities, b.Severity), slices.Index(session.Severities, a.Severity))
	})
	return review, nil
}
