package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// publishing is a project with a remote, whose task passes with no model.
type publishing struct {
	*project
	github *testGitHub
}

func newPublishing(t *testing.T) publishing {
	t.Parallel()
	p := newProject(t, files{"README": "hello\n"})
	github, env := p.withGitHub()
	p.env = append(append(p.env, env...), "GITHUB_TOKEN="+forgeToken)
	return publishing{p, github}
}

// runWriting passes a task whose change is to write text to a file.
func (p publishing) runWriting(text string, args ...string) result {
	p.t.Helper()
	task := p.task(fmt.Sprintf("title: Ask @someone\nverify: grep -qx %s file\nfix: echo %[1]s >file", text))
	r := p.powermode(append([]string{"run", task}, args...)...)
	r.want(p.t, 0, "passed/red_to_green")
	return r
}

func (p publishing) publish(run result, args ...string) result {
	return p.finish(p.command("powermode", append([]string{"publish", run.out}, args...)...), run.out)
}

func (p publishing) wantRemote(text string, pulls int) {
	p.t.Helper()
	if got := p.sh("git -C ../remote.git show powermode/task:file 2>/dev/null || :"); got != text || len(p.github.all()) != pulls {
		p.t.Fatalf("the remote has %q and %d pull requests; want %q and %d", got, len(p.github.all()), text, pulls)
	}
}

func TestPublishKeepsOnePullRequest(t *testing.T) {
	p := newPublishing(t)
	first := p.publish(p.runWriting("one"))
	first.want(t, 0, "passed/red_to_green")
	p.wantRemote("one", 1)
	pull := p.github.all()[0]
	for _, want := range []string{"Make the checks pass", "| Before | After |", "1 file +1", "no tokens"} {
		if !strings.Contains(pull.Body, want) || pull.Base.Ref != "main" || strings.Contains(pull.Title, "@s") || first.PullRequest != pull.URL {
			t.Fatalf("no %q, or the wrong base, title or URL, in %+v", want, pull)
		}
	}

	// Another commit of the same tree is not pushed.
	p.sh("git commit -q --allow-empty -m later && git push -q origin main")
	if again := p.publish(p.runWriting("one")); again.Commit == first.Commit || p.sh("git -C ../remote.git rev-parse powermode/task") != first.Commit {
		t.Errorf("an identical tree was pushed:\n%s", again.stderr)
	}

	p.sh("git push -q origin main:release")
	p.publish(p.runWriting("two"), "--base", "release").want(t, 0, "passed/red_to_green")
	p.wantRemote("two", 1)
	if pull := p.github.all()[0]; !strings.Contains(pull.Body, "grep -qx two") || pull.Base.Ref != "release" {
		t.Errorf("not updated: %+v", pull)
	}
}

func TestPublishRespectsWhatPeopleDid(t *testing.T) {
	p := newPublishing(t)
	one := p.runWriting("one")
	p.publish(one)
	p.github.close(1, true)
	p.publish(one).want(t, 0, "passed/red_to_green")
	p.wantRemote("one", 1)
	p.publish(p.runWriting("two"))
	p.wantRemote("two", 2)

	p.github.close(2, false)
	three := p.runWriting("three")
	if r := p.publish(three); r.exit != 0 || !strings.Contains(r.stderr, "closed without being merged") {
		t.Errorf("exit %d\n%s", r.exit, r.stderr)
	}
	p.wantRemote("two", 2)

	p.sh("git clone -q -b powermode/task ../remote.git ../person && cd ../person && echo mine >file && git commit -qa --amend --no-edit && git push -qf")
	p.publish(three, "--reopen").want(t, 3, "error/publish")
	p.wantRemote("mine", 2)
}

func TestRejectedPushCanBeRetriedFromAnotherMachine(t *testing.T) {
	p := newPublishing(t)
	run := p.runWriting("one")
	// The other job has a shallow clone of a later commit, and the artifact.
	p.sh(`git commit -q --allow-empty -m later && git push -q origin main && git clone -q --depth 1 "file://${PWD%/*}/remote.git" ../other
		printf '#!/bin/sh\necho not today; exit 1' >../remote.git/hooks/pre-receive && chmod +x ../remote.git/hooks/pre-receive`)
	p.repo = filepath.Join(p.work, "other")
	refused := p.publish(run)
	refused.want(t, 3, "error/publish")
	if p.wantRemote("", 0); !strings.Contains(refused.Detail, "not today") {
		t.Errorf("no cause in %q", refused.Detail)
	}
	p.sh("rm -rf ../repo ../remote.git/hooks/pre-receive")
	p.publish(run).want(t, 0, "passed/red_to_green")
	p.wantRemote("one", 1)
}

func TestPublishRefusesUncommittedChanges(t *testing.T) {
	p := newPublishing(t)
	p.sh("echo private >>README")
	run := p.runWriting("one")
	p.publish(run).want(t, 3, "error/publish")
	p.wantRemote("", 0)
	p.publish(run, "--include-dirty").want(t, 0, "passed/red_to_green")
	p.wantRemote("one", 1)
}

func TestPublishToAnyRemote(t *testing.T) {
	p := newPublishing(t)
	p.env = append(p.env, "GITHUB_REPOSITORY=")
	p.sh("git checkout -q --detach")
	if r := p.publish(p.runWriting("one"), "--remote", filepath.Join(p.work, "remote.git")); r.exit != 0 || !strings.Contains(r.stderr, "no pull request") {
		t.Errorf("exit %d\n%s", r.exit, r.stderr)
	}
	p.wantRemote("one", 0)
}

func TestPublishOfABatch(t *testing.T) {
	p := newPublishing(t)
	p.must(files{"a/x": "", "b/x": "", "c/x": ""}.write(p.repo))
	p.sh("git add -A && git commit -qm items && git push -q origin main")
	task := p.task("forEach: '[abc]'\nverify: test -f {{item}}/done\nfix: touch {{item}}/done")
	run := p.powermode("run", task)
	for range 2 {
		if r := p.publish(run, "--max-open", "2"); r.exit != 0 || len(p.github.all()) != 2 || strings.Count(p.sh("git ls-remote origin"), "powermode/") != 2 {
			t.Fatalf("exit %d, %d pull requests\n%s", r.exit, len(p.github.all()), r.stderr)
		}
	}
	p.publish(p.powermode("run", task, "--combine"))
	if pulls := p.github.all(); len(pulls) != 3 || pulls[2].Head.Ref != "powermode/combined" {
		t.Errorf("got %+v", pulls)
	}
}
