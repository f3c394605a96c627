package runner

import (
	"context"
	"slices"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/roles/tools"
)

// answer runs a task whose agent changes nothing.
func (j *job) answer(ctx context.Context) (*outcome, error) {
	j.best = &attempt{change: j.unchanged()} // whatever a shell does here is no patch
	if err := j.openWorkspace(); err != nil {
		return nil, err
	}
	change, before, err := j.underReview(ctx)
	if err != nil {
		return nil, err
	}
	if j.task.Base != "" && change.Empty() {
		return &outcome{status: session.Unchanged, detail: "nothing has changed since " + j.task.Base}, nil
	}
	if result, err := j.surveyForAnswer(ctx); result != nil || err != nil {
		return result, err
	}
	if err := j.openWork(ctx); err != nil {
		return nil, err
	}
	dismiss, err := j.equipTeam(ctx, before)
	if err != nil {
		return nil, err
	}
	defer dismiss()
	question, err := j.question(ctx, change)
	if err != nil {
		return nil, err
	}
	agent := j.team.Start(j.seat().Alone(), j.work.forTools(), j.task.Title)
	switch j.seat().Name {
	case roles.Reviewer.Name:
		return j.hearReview(ctx, agent, question)
	case roles.Verifier.Name:
		return hearVerdict(ctx, agent, question)
	}
	reply, err := agent.Turn(ctx, question)
	if err != nil {
		return nil, err
	}
	return answered(reply)
}

// surveyForAnswer is survey, less the setup that an agent which runs nothing has no use for.
func (j *job) surveyForAnswer(ctx context.Context) (*outcome, error) {
	if !j.task.Unchecked() || j.seat().HasShell() || len(j.task.Setup) > 0 {
		return j.survey(ctx)
	}
	if holds, err := j.condition(ctx); err != nil || !holds {
		return &outcome{status: session.Unchanged, detail: "the task's `if` does not hold"}, err
	}
	return nil, nil
}

// underReview returns the change that a Reviewer reads, with its files as they were before it: all since
// the task's base, or else what is uncommitted.
func (j *job) underReview(ctx context.Context) (change *gitrepo.Change, before []gitrepo.File, err error) {
	change, from := j.unchanged(), j.repo.Head
	if j.task.Base != "" {
		from, err = j.repo.PartedFrom(ctx, j.task.Base)
	}
	if err != nil || j.seat().Name != roles.Reviewer.Name {
		return change, nil, err
	}
	paths, err := j.repo.PathsSince(ctx, from, j.start.Tree)
	if err != nil {
		return nil, nil, err
	}
	if change.Base, err = j.repo.TreeOf(from); err != nil {
		return nil, nil, err
	}
	if change.Files, err = j.repo.Files(ctx, change.Tree, paths); err != nil {
		return nil, nil, err
	}
	before, err = j.repo.Files(ctx, change.Base, paths)
	return change, before, err
}

// question is the first message of an agent that answers.
func (j *job) question(ctx context.Context, change *gitrepo.Change) (string, error) {
	parts := []string{section("Goal", j.task.GoalText())}
	if !j.task.Unchecked() {
		parts = append(parts, section("Failing checks", checks.Digest(j.baseline.checks, nil, j.work.Root(), j.work.Dir(), j.config.Context.Ignore.Match)))
	}
	if change.Empty() {
		overview, err := j.work.forTools().Overview(ctx)
		return sections(append(parts, section("Files", overview))...), err
	}
	diff, err := j.showDiff(ctx, change)
	return sections(append(parts, diff, new(tools.Guide).Reach(ctx, j.work.forTools(), change.Paths()...))...), err
}

func answered(reply roles.Reply) (*outcome, error) {
	if reply.Looping || reply.Text == "" {
		return nil, session.Stopf(session.Stalled, "the model gave no answer")
	}
	return &outcome{status: session.Answered, answer: reply.Text}, nil
}

// hearReview records a Reviewer's findings, and holds them against the task's failOn.
func (j *job) hearReview(ctx context.Context, reviewer *roles.Session, question string) (*outcome, error) {
	var first roles.Reply
	for i, text := range []string{question, "Call findings now, once, with every finding or an empty list."} {
		reply, err := reviewer.Turn(ctx, text)
		if err != nil {
			return nil, err
		}
		if review, err := reviewer.Review(); err != nil {
			return nil, err
		} else if review != nil {
			return j.weigh(*review)
		}
		if i == 0 {
			first = reply
		}
	}
	if j.task.FailOn != "" {
		return nil, session.Stopf(session.Stalled, "the Reviewer never called findings, so failOn cannot be judged")
	}
	j.journal.Notef("the Reviewer answered in prose alone, so the reports list no findings")
	return answered(first)
}

func (j *job) weigh(review session.Reviewed) (*outcome, error) {
	j.journal.Record("", review)
	grave := slices.DeleteFunc(slices.Clone(review.Findings), func(f session.Finding) bool {
		return j.task.FailOn == "" || !f.Severity.AtLeast(j.task.FailOn)
	})
	if len(grave) > 0 {
		return nil, session.Stopf(session.Findings, "%d of %d findings are %s or graver (failOn), such as %s: %s",
			len(grave), len(review.Findings), j.task.FailOn, grave[0].Place(), plain.Line(grave[0].Message, 300))
	}
	return &outcome{status: session.Answered, answer: review.Summary}, nil
}

// hearVerdict has a Verifier say whether the goal holds as things are.
func hearVerdict(ctx context.Context, verifier *roles.Session, question string) (*outcome, error) {
	reply, err := verifier.Turn(ctx, question)
	if err == nil && reply.Verdict == nil {
		reply, err = verifier.Turn(ctx, "Call verdict now.")
	}
	switch {
	case err != nil:
		return nil, err
	case reply.Verdict == nil:
		return nil, session.Stopf(session.Stalled, "the Verifier gave no verdict")
	case !reply.Verdict.Met:
		return nil, session.Stopf(session.Findings, "the goal is not met: %s", reply.Verdict.Reason)
	}
	return &outcome{status: session.Answered, answer: reply.Verdict.Reason}, nil
}
