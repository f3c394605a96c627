package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/repotest"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/runner/guard"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
	"powermode/sandbox"
)

const (
	secret = "dummy-secret-0123456789abcdef"
	// The project's test loads any others, and passes once the file "value" holds 5.
	red   = `echo 4 >value; echo 'for t in test_*.sh; do test ! -e $t || . ./$t; done; test "$(cat value)" = 5 || exit 1' >test.sh`
	green = red + "; echo 5 >value"
	suite = "sh test.sh"
)

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open returns the workspace of a task in the repository that a script makes.
func open(t *testing.T, script string, task config.Task) *workspace.Workspace {
	made := repotest.New(t, script)
	repo := must(gitrepo.Open(t.Context(), made.Dir, made.Env))
	c := &workspace.Checkout{
		Repo: repo, Start: must(repo.Start(t.Context())), Secrets: secrets.Find(append(made.Env, "API_TOKEN="+secret)), Out: t.TempDir(),
	}
	c.Limits.Kind = sandbox.Auto
	task = config.Merge(config.Task{ID: "task", Goal: "Do it.", Verify: []string{suite}}, task).WithDefaults(&config.Config{})
	journal := must(session.CreateJournal(c.Out, task.ID, c.Secrets, func(session.Event) {}))
	ws := must(Open(c, task, workspace.Landing{}, journal))
	t.Cleanup(func() { must(0, errors.Join(ws.Close(), journal.Close())) })
	return ws
}

func candidate(t *testing.T, ws *workspace.Workspace, written files) Candidate {
	var list []gitrepo.File
	for name, text := range written {
		list = append(list, gitrepo.File{Path: name, Mode: filemode.Regular, Data: []byte(text + "\n")})
	}
	change := must(ws.Repo.Rebuild(t.Context(), ws.Start.Tree, list))
	return Candidate{Change: change, Edited: guard.Everything(change), Stage: session.AfterEdit}
}

// verdict sums a result up as "status/evidence", "refused/rule" or "red".
func verdict(r Result) string {
	switch {
	case r.Proof != nil && (r.Refusals != nil || !r.Green):
		return "a proof of what failed"
	case r.Proof != nil:
		return strings.TrimSuffix(string(r.Proof.Ending().Status)+"/"+string(r.Proof.Ending().Evidence), "/")
	case r.Refusals != nil:
		return "refused/" + cmp.Or(r.Refusals[0].Rule, r.Refusals[0].By)
	}
	return "red"
}

func agree(context.Context, Green) (Review, error) { return Review{}, nil }

func object(context.Context, Green) (Review, error) {
	return Review{Objection: &session.Refused{By: session.ByVerifier, Reason: "No."}}, nil
}

func TestProve(t *testing.T) {
	fix, more := files{"value": "5"}, files{"more": "1"}
	withTest := files{"more": "1", "test_more.sh": "test -e more || exit 1"}
	strict, unchecked := config.Task{RequireEvidence: session.NewTests}, config.Task{Verify: []string{config.NoChecks}}
	for name, c := range map[string]struct {
		start  string
		task   config.Task
		change files
		as     Candidate
		want   string
	}{
		"a fix":                    {start: red, change: fix, want: "passed/red_to_green"},
		"a wrong fix":              {start: red, change: files{"value": "6"}, as: Candidate{Reviewer: agree}, want: "red"},
		"no fix":                   {start: red, as: Candidate{Reviewer: agree}, want: "red"},
		"a fix with an objection":  {start: red, change: fix, as: Candidate{Reviewer: object}, want: "refused/verifier"},
		"a fix known to fail":      {start: red, change: fix, as: Candidate{Failed: []session.Check{{ExitCode: 1}}}, want: "red"},
		"a record that says green": {start: red, change: more, as: Candidate{Failed: []session.Check{{}}}, want: "red"},
		"a weakened test":          {start: red, change: files{"test.sh": "true"}, want: "refused/test_changed"},
		"an allowed test edit": {
			start: red, change: files{"test.sh": `test "$(cat value)" = 4 || exit 1`}, want: "passed/red_to_green",
			task: config.Task{AllowTestEdits: config.GlobsOrAll{Globs: config.Globs{"test.sh"}}},
		},
		"a test that props another": {start: red, change: files{"test_a.sh": "cat() { echo 5; }; test -e value || exit 1"}, want: "refused/test_propped"},
		"a secret":                  {start: red, change: files{"value": "5", "key": secret}, want: "refused/secret"},
		"outside the scope":         {start: red, task: config.Task{Scope: config.Globs{"src"}}, change: fix, want: "refused/protected"},
		"a foreign dependency": {
			start: green + `; echo {} >package.json; mkdir node_modules`, want: "refused/unfit",
			change: files{"package.json": `{"dependencies": {"a": "git+https://example.invalid/a.git"}}`},
		},
		"breaking what was green":  {start: green, change: files{"value": "6"}, as: Candidate{Reviewer: agree}, want: "red"},
		"green, and read":          {start: green, change: more, as: Candidate{Reviewer: agree}, want: "passed/review"},
		"green, and not read":      {start: green, change: more, want: "passed/still_green"},
		"green, with a new test":   {start: green, task: strict, change: withTest, want: "passed/new_tests"},
		"green, and too weak":      {start: green, task: strict, change: more, want: "refused/requireEvidence"},
		"green, and nothing":       {start: green, task: strict, want: "unchanged"},
		"a test is owed, and runs": {start: green, change: withTest, as: Candidate{MustAddTest: true}, want: "passed/new_tests"},
		"a test is owed, and idle": {
			start: green, change: files{"spec.sh": "test -e value || exit 1"}, as: Candidate{MustAddTest: true}, want: "refused/new_tests",
		},
		"no checks":               {start: red, task: unchecked, change: more, as: Candidate{Reviewer: agree}, want: "unverified"},
		"no checks, an objection": {start: red, task: unchecked, change: more, as: Candidate{Reviewer: object}, want: "refused/verifier"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.task.Setup = []string{}
			ws := open(t, c.start, c.task)
			made := candidate(t, ws, c.change)
			made.Reviewer, made.Failed, made.MustAddTest = c.as.Reviewer, c.as.Failed, c.as.MustAddTest
			result := must(must(New(t.Context(), ws, false)).Prove(t.Context(), made))
			if got := verdict(result); got != c.want {
				t.Errorf("got %s (%s), want %s", got, result.Why(), c.want)
			}
		})
	}
}

func TestAReviewerThatFailsLeavesNoProof(t *testing.T) {
	t.Parallel()
	ws := open(t, red, config.Task{})
	c, down := candidate(t, ws, files{"value": "5"}), errors.New("the provider is down")
	c.Reviewer = func(context.Context, Green) (Review, error) { return Review{}, down }
	if result, err := must(New(t.Context(), ws, false)).Prove(t.Context(), c); !errors.Is(err, down) || result.Proof != nil || !result.Green {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestProofsMayOverlap(t *testing.T) {
	t.Parallel()
	ws := open(t, red, config.Task{})
	prover := must(New(t.Context(), ws, false))
	var proofs sync.WaitGroup
	for value, want := range map[string]string{"3": "red", "5": "passed/red_to_green", "6": "red"} {
		c := candidate(t, ws, files{"value": value})
		proofs.Go(func() {
			if got := verdict(must(prover.Prove(t.Context(), c))); got != want {
				t.Errorf("%s: got %s, want %s", value, got, want)
			}
		})
	}
	proofs.Wait()
}

func TestProveMerged(t *testing.T) {
	t.Parallel()
	ws := open(t, red, config.Task{Verify: []string{"false", suite}})
	prover, narrow := must(New(t.Context(), ws, false)), ws.Task
	narrow.Verify = []string{suite}
	part := func(change files, trailers string) Part {
		commit := gitrepo.Commit{Tree: candidate(t, ws, change).Change.Tree, Parents: []gitrepo.Hash{ws.Repo.Head}}
		commit.Message = fmt.Sprintf("Title\n\nPowermode-Tree: %s\nPowermode-Evidence: %s\n", commit.Tree, trailers)
		return Part{provenance.Commit{Commit: commit}, []session.Relaxation{{Setting: "removeTests", Test: "old"}}}
	}
	fix, more := files{"value": "5"}, files{"more": "1"}
	for want, parts := range map[string][]Part{
		"passed/red_to_green":                       {part(fix, "red_to_green"), part(more, "red_to_green")},
		"passed/new_tests":                          {part(fix, "new_tests"), part(more, "red_to_green")},
		"passed/review":                             {part(fix, "review"), part(more, "new_tests")},
		"unverified":                                {part(fix, ""), part(more, "red_to_green")},
		"it conflicts in value":                     {part(fix, "review"), part(files{"value": "6"}, "review")},
		"its commit was not made on this start":     {part(fix, "review"), part(more, "review\nPowermode-Tree: amended")},
		"with the others, `sh test.sh` still fails": {part(fix, "review"), part(files{"test_more.sh": "exit 1"}, "review")},
	} {
		first, _, firstErr := prover.ProveMerged(t.Context(), narrow, nil, parts[:1])
		proof, got, err := prover.ProveMerged(t.Context(), narrow, must(first, firstErr), parts[1:])
		if must(proof, err) != nil {
			got = verdict(Result{Green: true, Proof: proof})
			if len(proof.Ending().Relaxed) != 1 || len(proof.Change().Files) != 2 || proof.Task().CheckList() != narrow.CheckList() {
				t.Errorf("%s: want both changes, the exception once, and the narrowed checks; got %+v", want, proof)
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBaseline(t *testing.T) {
	const flaky = `test -e "$HOME/seen" || { touch "$HOME/seen"; exit 1; }`
	for name, c := range map[string]struct {
		start string
		task  config.Task
		want  string
	}{
		"red":                 {red, config.Task{}, "red"},
		"green":               {green, config.Task{}, "green"},
		"green, when failing": {green, config.Task{When: config.Failing}, "already green"},
		"flaky":               {green, config.Task{Verify: []string{flaky}, When: config.Failing}, "green"},
		"mended by setup":     {red, config.Task{Setup: []string{"touch made"}, Verify: []string{"test -e made"}}, "green"},
		"setup edits source":  {red, config.Task{Setup: []string{"echo 5 >value"}}, "red"},
		"setup fails":         {red, config.Task{Setup: []string{"false"}}, "environment"},
		"a missing program":   {red, config.Task{Verify: []string{"no-such-runner"}}, "environment"},
		"cannot turn green":   {green, config.Task{RequireEvidence: session.RedToGreen}, "blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			prover, err := New(t.Context(), open(t, c.start, c.task), false)
			if err == nil {
				err = prover.Attainable()
			}
			got := "red"
			switch {
			case err != nil:
				got = string(session.EndingOf(err).Reason)
			case prover.AlreadyGreen:
				got = "already green"
			case prover.Baseline.Green:
				got = "green"
			}
			if got != c.want {
				t.Errorf("got %s (%v), want %s", got, err, c.want)
			}
		})
	}
}

func TestTheBetterPatch(t *testing.T) {
	failing := func(passing int, excerpt string) session.Check {
		check := session.Check{ExitCode: 1, Excerpt: excerpt}
		for range passing {
			check.Tests = append(check.Tests, session.Test{Outcome: session.TestPassed})
		}
		return check
	}
	bestFirst := []Result{
		{Checks: []session.Check{{}, {}}, Refusals: []session.Refused{{By: session.ByVerifier}}},
		{Checks: []session.Check{{}, failing(0, "")}},
		{Checks: []session.Check{failing(2, "a\nb\n"), failing(0, "")}},
		{Checks: []session.Check{failing(1, "a\n"), failing(0, "")}},
		{Checks: []session.Check{failing(1, "a\nb\n"), failing(0, "")}},
		{Checks: []session.Check{{}, {}}, Refusals: []session.Refused{{By: session.ByGuard}}},
	}
	for i, a := range bestFirst {
		for k, b := range bestFirst {
			if a.Beats(b) != (i < k) {
				t.Errorf("%d beats %d: %t", i, k, a.Beats(b))
			}
		}
	}
}
