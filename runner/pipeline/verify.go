package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/guard"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// Verify proves a change that someone else made, with no model. The run's start is the change's base.
type Verify struct{ Change *gitrepo.Change }

func (v Verify) run(ctx context.Context, s *steps) (outcome, error) {
	s.best = v.Change
	// The rules were read from the checkout, so none of their commands may run if the change wrote them.
	if refusals := v.refuseNewRules(s); refusals != nil {
		return outcome{}, rejection(prove.Result{Refusals: refusals})
	}
	prover, _, err := s.takeBaseline(ctx, workspace.Landing{}) // its task has no `if` or `when`
	if err != nil {
		return outcome{}, err
	}
	result, err := prover.Prove(ctx, prove.Candidate{
		Change: v.Change, Edited: guard.Everything(v.Change), Stage: session.AfterEdit, Final: true,
	})
	if err != nil {
		return outcome{}, err
	}
	if result.Proof == nil {
		return outcome{}, rejection(result)
	}
	proved := outcome{proof: result.Proof}
	if v.Change.Empty() {
		proved.Detail = "nothing differs from the base"
	}
	return proved, nil
}

func rejection(result prove.Result) error { return session.Stopf(session.Rejected, "%s", result.Why()) }

// refuseNewRules objects to a config or a task file that is not as the base has it.
func (v Verify) refuseNewRules(s *steps) (refusals []session.Refused) {
	repo, changed := s.Checkout.Repo, v.Change.Paths()
	configFile := filepath.Join(repo.Root, config.FileName)
	if _, err := os.Lstat(configFile); err == nil && !s.Checkout.Start.Tracks(config.FileName) {
		changed = append(changed, config.FileName) // tracked or not, it is new
	}
	rules := []string{config.FileName, repo.Relative(s.File), repo.Relative(configFile)}
	// The change may have made a link of the task file, or of a folder above it.
	for name := s.File; name != filepath.Dir(name) && name != ""; name = filepath.Dir(name) {
		if dir := repo.Relative(filepath.Dir(name)); dir != "" {
			rules = append(rules, filepath.Join(dir, filepath.Base(name)))
		}
	}
	slices.Sort(rules)
	for _, name := range slices.Compact(rules) {
		if slices.Contains(changed, name) {
			reason := name + " sets the rules that this change is judged by, and differs from the base; change the rules on their own"
			refusal := session.Refused{By: session.ByGuard, Rule: "protected", Path: name, Reason: reason}
			s.Journal.Record("", refusal)
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}
