package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"powermode/internal/config"
	"powermode/internal/session"
)

// combination is the task that --combine adds. Its checks are not known until the others have ended.
func (p *Plan) combination() plannedTask {
	task := config.Task{ID: "combined", Title: "Combine the tasks that passed", Goal: "Combine the tasks that passed.", Fix: []string{}}
	if shard := p.options.Shard; shard.Count > 0 {
		task.ID += fmt.Sprintf("-%d-of-%d", shard.Index, shard.Count)
	}
	return plannedTask{Task: task.WithDefaults(p.config), Combines: true}
}

// member is a task of this run that passed.
type member struct {
	*plannedTask
	commit   signed
	evidence session.Evidence
}

func (p *Plan) members() (members []member) {
	for i, task := range p.tasks {
		// A task whose journal or commit cannot be read has shown no pass.
		if ended, err := p.endingOf(task.ID); err == nil && ended.Status == session.Passed && !task.Combines {
			if commit, err := p.readSigned(plumbing.NewHash(ended.Commit)); err == nil {
				members = append(members, member{&p.tasks[i], commit, ended.Evidence})
			}
		}
	}
	return members
}

// withMembers gives the combination the commands, the time and the exceptions of every task that passed.
func (p *Plan) withMembers(t plannedTask) plannedTask {
	members := p.members()
	t.Verify = checksOf(members)
	t.Setup = union(members, func(m member) []string { return m.Setup })
	if t.Setup == nil && !slices.ContainsFunc(members, func(m member) bool { return m.Setup == nil }) {
		t.Setup = []string{} // every member turned the default off
	}
	t.Budget.Minutes = 0
	for _, m := range members {
		t.Budget.Minutes += m.Budget.Or(config.DefaultBudget).Minutes
	}
	t.RemoveTests = union(members, func(m member) []string { return m.RemoveTests })
	t.KnownFailures = union(members, func(m member) []string { return m.KnownFailures })
	t.AllowTestEdits.Globs = union(members, func(m member) []config.Glob { return m.AllowTestEdits.Globs })
	return t
}

func checksOf(members []member) []string {
	return union(members, func(m member) []string { return m.Verify })
}

// union lists each value once, in the order of first mention.
func union[T comparable](members []member, of func(member) []T) (all []T) {
	seen := map[T]bool{}
	for _, m := range members {
		for _, value := range of(m) {
			if !seen[value] {
				seen[value], all = true, append(all, value)
			}
		}
	}
	return all
}

// combiner grows a set of members that pass together.
type combiner struct {
	*job
	// before holds each command's result on the start.
	before map[string]session.Check
	kept   []member
	// merged is the kept members' change, on which all their checks have passed.
	merged  *attempt
	leftOut []string
}

// combine merges the tasks that passed, less those that conflict or break a check. It calls no model.
func (j *job) combine(ctx context.Context) (*outcome, error) {
	members := j.members()
	if len(members) == 0 {
		return &outcome{status: session.Unchanged, detail: "no task passed, so there is nothing to combine"}, nil
	}
	if err := j.openWorkspace(); err != nil {
		return nil, err
	}
	if result, err := j.survey(ctx); result != nil || err != nil {
		return result, err
	}
	c := &combiner{job: j, before: map[string]session.Check{}, merged: &attempt{change: j.unchanged()}}
	for i, command := range j.task.Verify {
		c.before[command] = j.baseline.checks[i]
	}
	if err := c.add(ctx, members); err != nil {
		return nil, err
	}
	if len(c.kept) == 0 {
		return nil, session.Stopf(session.Flaky, "no task that passed does so a second time: %s", strings.Join(c.leftOut, "; "))
	}
	return c.outcome(), nil
}

// add keeps all candidates if it can, and otherwise tries each half, so a few bad ones among many cost few
// runs of the checks.
func (c *combiner) add(ctx context.Context, candidates []member) error {
	merged, obstacle, err := c.attempt(ctx, candidates)
	switch {
	case err != nil:
		return err
	case obstacle == "":
		c.kept, c.merged = append(c.kept, candidates...), merged
		return nil
	case len(candidates) == 1:
		c.journal.Notef("left out %s: %s", candidates[0].ID, obstacle)
		c.leftOut = append(c.leftOut, candidates[0].ID+": "+obstacle)
		return nil
	}
	half := len(candidates) / 2
	if err := c.add(ctx, candidates[:half]); err != nil {
		return err
	}
	return c.add(ctx, candidates[half:])
}

// attempt verifies the kept members together with candidates, and says what stands in the way, if anything.
// The guard has reviewed each change already; what is new is how their tests fare together.
func (c *combiner) attempt(ctx context.Context, candidates []member) (a *attempt, obstacle string, err error) {
	tree, conflicts := c.merged.change.Tree, []string(nil)
	for _, m := range candidates {
		if tree, conflicts, err = c.repo.Merge(ctx, c.start.Tree, tree, m.commit.Tree); err != nil || conflicts != nil {
			return nil, conflictIn(conflicts), err
		}
	}
	a = &attempt{}
	if a.change, err = c.repo.ChangeBetween(ctx, c.start.Tree, tree); err != nil {
		return nil, "", err
	}
	c.checkOnly(slices.Concat(c.kept, candidates))
	t, err := c.try(ctx, session.AfterEdit, a.change)
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, t.view.Close()) }()
	if a.checks, a.green = t.checks, t.green; a.green {
		ruling, err := c.guard.Compare(a.change, c.baseline.checks, t.checks)
		if c.accept(a, ruling); err != nil || a.refusals == nil {
			return a, "", err
		}
	}
	return a, "with the others, " + a.gist(), nil
}

// checkOnly narrows the checks to these members', since that of one left out may fail without its change.
func (c *combiner) checkOnly(members []member) {
	c.task.Verify, c.baseline.checks = checksOf(members), nil
	for _, command := range c.task.Verify {
		c.baseline.checks = append(c.baseline.checks, c.before[command])
	}
}

func (c *combiner) outcome() *outcome {
	c.checkOnly(c.kept)
	c.task.Title = fmt.Sprintf("Combine %d of %d tasks that passed", len(c.kept), len(c.kept)+len(c.leftOut))
	c.task.Goal = c.task.Title
	evidence := session.RedToGreen
	for _, m := range c.kept { // the weakest
		if evidence != session.Review && m.evidence != session.RedToGreen {
			evidence = m.evidence
		}
	}
	var account strings.Builder
	for _, line := range c.leftOut {
		fmt.Fprintf(&account, "- Left out %s\n", line)
	}
	for _, m := range c.kept {
		fmt.Fprintf(&account, "- %s: %s\n", m.ID, m.Title)
	}
	result := c.pass(c.merged, evidence, account.String())
	if len(c.leftOut) > 0 {
		result.detail = "left out " + strings.Join(c.leftOut, "; ")
	}
	return result
}

// sources lists the commits, made by other runs or tasks, whose work a result holds.
func (j *job) sources(result *outcome) (commits []signed) {
	if commit, ok := j.earlier(); ok && strings.HasPrefix(result.answer, carriedOver) {
		return []signed{commit}
	}
	if j.task.Combines {
		for _, m := range j.members() {
			commits = append(commits, m.commit)
		}
	}
	return commits
}

// endingOf reads how a task of this run ended.
func (p *Plan) endingOf(id string) (ended session.TaskEnded, err error) {
	for event, err := range session.ReadJournal(filepath.Join(p.Out, id)) {
		if err != nil {
			return ended, err
		}
		if data, ok := event.Data.(session.TaskEnded); ok {
			ended = data
		}
	}
	return ended, nil
}
