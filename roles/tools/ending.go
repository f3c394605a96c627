package tools

import "context"

// Surrender is the input of give_up.
type Surrender struct {
	Reason string `json:"reason"`
}

// GiveUp ends a task honestly.
var GiveUp = Define("give_up", EndsTurn, "End the task as failed, when it cannot be done honestly.",
	func(_ context.Context, _ *Workspace, args Surrender) (Result, error) {
		return Result{Title: args.Reason, Output: "Noted."}, nil
	})

// Judgement is the input of verdict.
type Judgement struct {
	Met    bool   `json:"met"`
	Reason string `json:"reason"`
}

// Verdict says whether a change meets its goal.
var Verdict = Define("verdict", EndsTurn, "Say whether the change meets the goal. If it does not, give as reason what must change.",
	func(_ context.Context, _ *Workspace, args Judgement) (Result, error) {
		title := "not met: "
		if args.Met {
			title = "met: "
		}
		return Result{Title: title + args.Reason, Output: "Noted."}, nil
	})
