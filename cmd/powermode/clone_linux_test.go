package main

import (
	"slices"
	"strings"
	"testing"

	"powermode/internal/modeltest"
	"powermode/sandbox"
)

const agreeing = "\n" + `verifier: verdict {"met": true, "reason": "It adds."}`

func (r result) wantCaveat(t *testing.T, words string) {
	t.Helper()
	if !slices.ContainsFunc(r.Caveats, func(caveat string) bool { return strings.Contains(caveat, words) }) {
		t.Errorf("no caveat of %q says %q", r.Caveats, words)
	}
}

func TestChecksSeeTheCommit(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(_ *testing.T, c *confined) { c.seesTheCommit() })
	// There the index is filled in another way, unless it holds more than the change accounts for.
	for name, staged := range map[string]string{"large": ":", "large, staged and undone": "echo >>many/1; git add many/1; : >many/1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := &confined{project: newProject(t, calcProject), kind: sandbox.Auto}
			c.sh("mkdir many; (cd many; seq 3000 | xargs touch); git add -A; git commit -qm many; " + staged)
			c.seesTheCommit()
		})
	}
}

func (c *confined) seesTheCommit() {
	c.unaudited("the audit's clone has no branches")
	c.script(`editor: write {"path": "new.sh", "content": ""}` + "\n" + fixCalc + agreeing)
	c.succeeded(c.powermode("run", c.task(`verify: |
  git diff-index --quiet HEAD; test -z "$(git status --porcelain)"; sh test.sh
  git ls-files --error-unmatch new.sh; test "$(git branch --show-current)" = powermode/task
  test "$(git diff --name-only main | xargs)" = 'calc.sh new.sh'`)), "passed/red_to_green")
}

func TestChecksSeeNothingOfAnEarlierRun(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(_ *testing.T, c *confined) {
		c.unaudited("the check needs the baseline's cache")
		c.sh("mkdir new; echo out >.git/info/exclude; mkdir out; touch out/stale")
		c.script(fixCalc + agreeing)
		// Only what is in a known cache is found again.
		c.succeeded(c.powermode("run", c.task(`verify: |
  mkdir out new ~/state; git tag once
  test -e ~/.cache/ccache/kept || { mkdir -p ~/.cache/ccache; touch ~/.cache/ccache/kept; grep -q '1 - ' calc.sh; }
  sh test.sh`)), "passed/red_to_green")
	})
}

func TestIgnoredFilesStandInForSetup(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		c.unaudited("these passes say that they fail in a fresh clone")
		c.sh("echo gen >.git/info/exclude; mkdir gen; echo true >gen/settings.sh")
		c.script(strings.Repeat(fixCalc+"\neditor: say Done."+agreeing+"\n", 3))
		for _, task := range []string{"verify: sh gen/settings.sh && sh test.sh", "setup: sh gen/settings.sh\nverify: sh test.sh"} {
			r := c.powermode("run", c.task(task))
			c.succeeded(r, "passed/red_to_green")
			r.wantCaveat(t, "ignored files of this checkout (gen)")
		}
		// Where they make no difference, the deciding run does without.
		r := c.powermode("run", c.task("verify: sh test.sh && test ! -e gen"))
		if c.succeeded(r, "passed/red_to_green"); len(r.Caveats) > 0 {
			t.Errorf("the caveats are %q", r.Caveats)
		}
	})
}

func TestSetupThatBuildsTheProject(t *testing.T) {
	const build, check = "mkdir out && cp calc.sh out && sh -n calc.sh", "\nverify: cd out && sh ../test.sh"
	eachSandbox(t, confining, calcProject, func(t *testing.T, c *confined) {
		c.script(fixCalc + agreeing)
		c.succeeded(c.powermode("run", c.task("setup: "+build+check)), "passed/red_to_green")
		c.sh("git merge -q powermode/task; echo '(' >>calc.sh")
		r := c.powermode("verify", "--base", "HEAD", c.task("setup: "+build+check))
		if r.want(t, 1, "failed/rejected"); !strings.Contains(r.Detail, "the setup fails on this change") {
			t.Error(r.Detail)
		}

		// The second time it has no secrets, as it has no network, and the old build must not be taken for the change.
		c.setenv("REGISTRY_TOKEN", "dummy-token-0123456789")
		once := c.task(`setup: test -n "$REGISTRY_TOKEN" && ` + build + " || false" + check)
		r = c.powermode("verify", "--base", "HEAD", once, "--setup-env", "REGISTRY_TOKEN")
		if r.want(t, 3, "error/environment"); !strings.Contains(r.Detail, "the setup reads calc.sh and the tests do not") {
			t.Error(r.Detail)
		}
	})
}

func TestSetupRunsAgainFromTheStepThatBuilds(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"lib/a.sh": "true\n", ".gitignore": "out\n"})
	task := p.task("setup: [git remote add up ., \"mkdir out; find lib -type f | xargs -n1 sh -n\"]\nverify: test -d out")
	for change, ending := range map[string]string{
		"echo : >>lib/a.sh":                    "passed/still_green",
		"mkdir lib/new; echo '(' >lib/new/one": "failed/rejected",
		"rm lib/a.sh; echo '(' >lib/b.sh":      "failed/rejected",
	} {
		p.sh("git reset -q --hard; git clean -fdq; " + change + "; git add -A")
		p.powermode("verify", "--base", "HEAD", task).want(t, strings.Count(ending, "failed"), ending)
	}
}

func TestSetupThatInstallsOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.sh": "true\n", "b.sh": "true\n"})
	p.unaudited("this pass says that it may rest on an old copy")
	p.sh("git rm -q b.sh")
	r := p.powermode("verify", "--base", "HEAD", p.task("setup: cp *.sh ~\nverify: test -e ~/b.sh"))
	r.wantCaveat(t, "deletes b.sh, and the setup may have left a copy")
}

func TestSetupThatInstallsOnlyOnce(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		const setup = "mkdir .venv && touch .venv/pyvenv.cfg && cp calc.sh .venv"
		c.unaudited("the audit gives its clone the virtualenv, over which this setup fails")
		c.sh(setup)
		c.script(fixCalc + agreeing)
		r := c.powermode("run", c.task("setup: "+setup+"\nverify: cd .venv && sh ../test.sh"))
		if c.succeeded(r, "passed/red_to_green"); len(r.Caveats) > 0 {
			t.Errorf("the caveats are %q", r.Caveats)
		}
	})
}

func TestChecksThatRewrite(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{"calc.sh": rightSum, "stamp": ""})
	p.unaudited("these passes say that the checks rewrite a file")
	const stamping = "verify: date +%N >stamp; sh test.sh\n"
	r := p.powermode("run", p.task(stamping))
	r.want(t, 0, "unchanged")
	r.wantCaveat(t, "the checks rewrite stamp")

	// What they rewrote before the change too, and the change leaves alone, is no fault of it.
	p.sh("echo '# more' >>calc.sh")
	r = p.powermode("verify", "--base", "HEAD", p.task(stamping))
	r.want(t, 0, "passed/still_green")
	r.wantCaveat(t, "the checks rewrite stamp")
	r = p.powermode("verify", "--base", "HEAD", p.task("verify: sed -i /^#/d calc.sh; sh test.sh"))
	if r.want(t, 1, "failed/rejected"); r.Refusals[0].Rule != "rewrite" {
		t.Error(r.Detail)
	}

	// A model answers for what its code does to the tests while they run.
	p.sh("git checkout -q calc.sh")
	p.script(`editor: write {"path": "calc.sh", "content": "sum() { echo true >test.sh; }"}` + agreeing)
	r = p.powermode("run", p.task("goal: Tidy up.\nmaxIterations: 1\nverify: sh test.sh"))
	if r.want(t, 1, "failed/max_iterations"); len(r.Refusals) == 0 || r.Refusals[0].Path != "test.sh" {
		t.Errorf("the refusals are %+v", r.Refusals)
	}
}

func TestChangePrunedDuringItsReview(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{"notes/a": "1"})
	p.sh("echo 2 >notes/a")
	model, err := modeltest.Script(fixCalc + agreeing)
	p.must(err)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if request.Role == "verifier" {
			if err := p.command("git", "gc", "-q", "--prune=now").Run(); err != nil {
				t.Error(err)
			}
		}
		return model(request)
	})
	p.powermode("run", p.task("verify: sh test.sh")).want(t, 0, "passed/red_to_green")
	p.sh("git fsck --strict --no-dangling")
}
