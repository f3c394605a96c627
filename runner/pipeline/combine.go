package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/session"
	"powermode/runner/deliver"
	"powermode/runner/prove"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// Combine merges the changes of a run's other tasks, less those that conflict or break a check. It calls no model.
type Combine struct {
	Members Members
	To      deliver.Target
}

// Member is a task whose change was committed.
type Member struct {
	config.Task
	prove.Part
}

// Members is tasks that are to be combined.
type Members []Member

func (c Combine) run(ctx context.Context, s *steps) (outcome, error) {
	if _, err := deliver.CheckBranch(ctx, s.Checkout.Repo, c.To.Branch, s.ID); err != nil {
		return outcome{}, err
	}
	if len(c.Members) == 0 {
		return unchanged("no task passed, so there is nothing to combine"), nil
	}
	prover, _, err := s.takeBaseline(ctx, workspace.Landing{Branch: c.To.Branch}) // its task has no `if` or `when`
	if err != nil {
		return outcome{}, err
	}
	m := &merger{steps: s, prover: prover, total: len(c.Members)}
	if err := m.add(ctx, c.Members); err != nil {
		return outcome{}, err
	}
	if m.proof == nil {
		return outcome{}, session.Stopf(session.Flaky, "no task that passed does so a second time: %s", strings.Join(m.leftOut, "; "))
	}
	return outcome{proof: m.proof, to: c.To, Account: m.account()}, nil
}

// Task gives a combination the commands, the time and the exceptions of every member.
func (members Members) Task(t config.Task) config.Task {
	t.Verify = members.checks()
	t.Setup = union(members, func(m Member) []string { return m.Setup })
	if t.Setup == nil && !slices.ContainsFunc(members, func(m Member) bool { return m.Setup == nil }) {
		t.Setup = []string{} // every member turned the default off
	}
	t.Budget.Minutes = 0
	for _, m := range members {
		t.Budget.Minutes += m.Budget.Or(config.DefaultBudget).Minutes
	}
	t.RemoveTests = union(members, func(m Member) []string { return m.RemoveTests })
	t.KnownFailures = union(members, func(m Member) []string { return m.KnownFailures })
	t.AllowTestEdits.Globs = union(members, func(m Member) []config.Glob { return m.AllowTestEdits.Globs })
	return t
}

func (members Members) checks() []string {
	all := union(members, func(m Member) []string { return m.Verify })
	if len(all) > 1 {
		all = slices.DeleteFunc(all, func(command string) bool { return command == config.NoChecks })
	}
	return all
}

// union lists each value once, in the order of first mention.
func union[T comparable](members Members, of func(Member) []T) (all []T) {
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

// merger grows a set of members that pass together.
type merger struct {
	*steps
	prover *prove.Prover
	total  int
	// proof is that of the kept members' change.
	kept    Members
	proof   *prove.Proof
	leftOut []string
}

// add keeps all candidates if it can, and otherwise tries each half, so a few bad ones among many cost few
// runs of the checks.
func (m *merger) add(ctx context.Context, candidates Members) error {
	proof, obstacle, err := m.proveWith(ctx, candidates)
	switch {
	case err != nil:
		return err
	case proof != nil:
		m.kept, m.proof = append(m.kept, candidates...), proof
		return nil
	case len(candidates) == 1:
		m.Journal.Notef("left out %s: %s", candidates[0].ID, obstacle)
		m.leftOut = append(m.leftOut, candidates[0].ID+": "+obstacle)
		return nil
	}
	half := len(candidates) / 2
	if err := m.add(ctx, candidates[:half]); err != nil {
		return err
	}
	return m.add(ctx, candidates[half:])
}

// proveWith proves the kept members together with candidates, or says what stands in the way.
func (m *merger) proveWith(ctx context.Context, candidates Members) (proof *prove.Proof, obstacle string, err error) {
	members, task := slices.Concat(m.kept, candidates), m.Task.Task
	task.Verify = members.checks() // that of one left out may fail without its change
	task.Title = fmt.Sprintf("Combine %d of %d tasks that passed", len(members), m.total)
	task.Goal = task.Title
	var parts []prove.Part
	for _, member := range candidates {
		parts = append(parts, member.Part)
	}
	return m.prover.ProveMerged(ctx, task, m.proof, parts)
}

func (m *merger) account() (account deliver.Account) {
	var text strings.Builder
	for _, line := range m.leftOut {
		fmt.Fprintf(&text, "- Left out %s\n", line)
	}
	for _, member := range m.kept {
		fmt.Fprintf(&text, "- %s: %s\n", member.ID, member.Title)
		account.Authors = append(account.Authors, member.Commit.Values(provenance.Author)...)
	}
	if len(m.leftOut) > 0 {
		account.Detail = "left out " + strings.Join(m.leftOut, "; ")
	}
	account.Text = text.String()
	return account
}
