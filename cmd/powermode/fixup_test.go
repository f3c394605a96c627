package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"powermode/internal/modeltest"
)

// A list passes the checks if it does not say BAD. The fix command makes that good.
const (
	withFix    = `{"verify": ["if grep ^BAD {{files}}; then exit 1; fi"], "fix": ["sed -i s/BAD/good/ *.txt"]}`
	withoutFix = `{"verify": ["if grep ^BAD {{files}}; then exit 1; fi"]}`
	list       = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
)

// hooked is a project whose commits run fixup.
type hooked struct {
	*project
	framework bool
}

// eachHook runs a test with a plain git hook, and with the pre-commit framework.
func eachHook(t *testing.T, config, flags string, test func(*testing.T, hooked)) {
	t.Parallel()
	for _, kind := range []string{"git", "framework"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := hooked{newProject(t, files{"a.txt": list, "b.txt": list, ".neuralinverseagent": config}), kind == "framework"}
			if !p.framework {
				p.must(os.WriteFile(filepath.Join(p.repo, ".git/hooks/pre-commit"), []byte("#!/bin/sh\nexec powermode fixup "+flags+"\n"), 0o777))
				test(t, p)
				return
			}
			needs(t, "pre-commit")
			// The published hook, but with the binary under test in place of one that the framework builds.
			manifest, err := os.ReadFile("../../.pre-commit-hooks.yaml")
			p.must(err)
			hooks := strings.Replace(string(manifest), "language: golang", "language: system\n  args: ["+flags+"]", 1)
			p.must(files{".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  " + strings.ReplaceAll(hooks, "\n", "\n  ")}.write(p.repo))
			p.sh("git add -A && git commit -qm hooks && pre-commit install")
			test(t, p)
		})
	}
}

// commit asserts whether `git commit` goes through, and returns its output.
func (p hooked) commit(succeeds bool, args ...string) string {
	p.t.Helper()
	out, err := p.command("git", append([]string{"commit", "-m", "work"}, args...)...).CombinedOutput()
	if (err == nil) != succeeds {
		p.t.Fatalf("git commit: %v\n%s", err, out)
	}
	if branches := p.sh("git branch --list 'powermode/*'"); branches != "" {
		p.t.Fatalf("fixup made %s", branches)
	}
	return string(out)
}

// holds asserts a.txt's words in HEAD, the index and the working tree, leaving out its numbers.
func (p hooked) holds(head, index, work string) {
	p.t.Helper()
	got := p.sh(`words() { echo "<$(grep '[a-zA-Z]' | xargs)>"; }; git show HEAD:a.txt 2>/dev/null | words; git show :a.txt | words; words <a.txt`)
	if want := "<" + head + ">\n<" + index + ">\n<" + work + ">"; got != want {
		p.t.Fatalf("HEAD, index and working tree hold\n%s\nwant\n%s", got, want)
	}
}

// wantPatch asserts that the output names a patch with the repair in it.
func (p hooked) wantPatch(output string) {
	p.t.Helper()
	match := regexp.MustCompile(`(?m)^patch: (.*?)\r?$`).FindStringSubmatch(output)
	if match == nil {
		p.t.Fatalf("no patch is named in\n%s", output)
	}
	p.sh("grep -q '^+good' " + match[1])
}

const stageBad = "sed -i s/1/BAD/ a.txt && git add a.txt"

// editorThat serves a model which repairs a.txt, and does something else first.
func (p hooked) editorThat(meanwhile func()) {
	model, err := modeltest.Script(`editor: edit {"path": "a.txt", "old": "BAD", "new": "good"}`)
	p.must(err)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		reply := model(request)
		if len(reply.Calls) > 0 {
			meanwhile()
		}
		return reply
	})
}

// meanwhile returns a function that runs a script from the model's goroutine.
func (p hooked) meanwhile(script string) func() {
	cmd := p.command("sh", "-ec", script)
	return func() {
		if out, err := cmd.CombinedOutput(); err != nil {
			p.t.Errorf("%s: %v\n%s", script, err, out)
		}
	}
}

func TestFixupChecksTheIndex(t *testing.T) {
	eachHook(t, withoutFix, "", func(_ *testing.T, p hooked) {
		p.sh("sed -i s/1/fine/ a.txt && git add a.txt && sed -i s/9/BAD/ a.txt")
		p.commit(true) // with no key
		p.holds("fine", "fine", "fine BAD")
		p.sh("git add a.txt && sed -i s/BAD/mended/ a.txt")
		p.commit(false)
		p.holds("fine", "fine BAD", "fine mended")
	})
}

func TestFixupKeepsUnstagedHunks(t *testing.T) {
	eachHook(t, withFix, "", func(t *testing.T, p hooked) {
		p.sh(stageBad + " && sed -i s/9/mine/ a.txt && echo BAD >> b.txt && echo BAD > new.txt")
		p.wantPatch(p.commit(false))
		p.holds("", "BAD", "good mine")
		if got := p.sh("tail -qn1 b.txt new.txt"); got != "BAD\nBAD" {
			t.Errorf("files that are not staged became %q", got)
		}
	})
}

func TestFixupStages(t *testing.T) {
	eachHook(t, withFix, "--stage", func(_ *testing.T, p hooked) {
		p.sh(stageBad + " && sed -i s/9/mine/ a.txt")
		p.commit(true)
		p.holds("good", "good", "good mine")
	})
}

func TestFixupLeavesAConflict(t *testing.T) {
	for name, flags := range map[string]string{"review": "", "stage": "--stage"} {
		t.Run(name, func(t *testing.T) {
			eachHook(t, withFix, flags, func(_ *testing.T, p hooked) {
				p.sh(stageBad + " && sed -i s/BAD/mine/ a.txt")
				p.wantPatch(p.commit(false))
				p.holds("", "BAD", "mine")
			})
		})
	}
}

func TestFixupWithATemporaryIndex(t *testing.T) {
	for name, argument := range map[string]string{"all": "-a", "path": "a.txt"} {
		t.Run(name+"/review", func(t *testing.T) {
			eachHook(t, withFix, "", func(_ *testing.T, p hooked) {
				p.sh("sed -i s/1/BAD/ a.txt")
				p.commit(false, argument)
				p.holds("", "", "good")
			})
		})
		t.Run(name+"/stage", func(t *testing.T) {
			eachHook(t, withFix, "--stage", func(_ *testing.T, p hooked) {
				p.sh("sed -i s/1/BAD/ a.txt")
				p.commit(true, argument)
				p.holds("good", "good", "good")
			})
		})
	}
}

func TestFixupOnAFirstCommit(t *testing.T) {
	eachHook(t, withoutFix, "--stage", func(_ *testing.T, p hooked) {
		p.editorThat(func() {})
		p.sh("git update-ref -d HEAD && " + stageBad + " && sed -i s/9/mine/ a.txt")
		p.commit(true)
		p.holds("good", "good", "good mine")
		p.sh("git fsck --strict --no-dangling")
	})
}

func TestFixupKeepsAFileSavedMeanwhile(t *testing.T) {
	for name, c := range map[string]struct{ flags, script, index, work string }{
		"elsewhere": {"", "sed -i s/9/saved/ a.txt", "BAD", "good saved"},
		"same line": {"--stage", "sed -i s/BAD/saved/ a.txt", "BAD", "saved"},
		"and added": {"--stage", "sed -i s/9/saved/ a.txt && git add a.txt", "BAD saved", "good saved"},
	} {
		t.Run(name, func(t *testing.T) {
			eachHook(t, withoutFix, c.flags, func(_ *testing.T, p hooked) {
				p.editorThat(p.meanwhile(c.script))
				p.sh(stageBad)
				p.wantPatch(p.commit(false))
				p.holds("", c.index, c.work)
			})
		})
	}
}

// The framework answers a conflict by resetting the whole working tree, so fixup must not cause one.
func TestFixupKeepsASaveDespiteAConflict(t *testing.T) {
	eachHook(t, withoutFix, "", func(_ *testing.T, p hooked) {
		p.editorThat(p.meanwhile("echo saved >> b.txt"))
		p.sh(stageBad + " && sed -i s/BAD/mine/ a.txt")
		p.wantPatch(p.commit(false))
		p.holds("", "BAD", "mine")
		p.sh("grep saved b.txt")
	})
}

func TestFixupInterrupted(t *testing.T) {
	eachHook(t, withoutFix, "--stage", func(t *testing.T, p hooked) {
		group, release := make(chan int, 1), make(chan struct{})
		p.editorThat(func() {
			_ = syscall.Kill(-<-group, syscall.SIGINT) // as Ctrl-C does; a failure shows as a commit
			<-release
		})
		defer close(release)
		p.sh(stageBad + " && sed -i s/9/mine/ a.txt")
		cmd := p.command("git", "commit", "-m", "work")
		var output strings.Builder // with a pipe to it, Wait also waits for the hook
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
		p.must(cmd.Start())
		group <- cmd.Process.Pid
		if cmd.Wait() == nil {
			t.Fatalf("the commit went through:\n%s", &output)
		}
		p.holds("", "BAD", "BAD mine")
	})
}

func TestPreCommitManifest(t *testing.T) {
	t.Parallel()
	needs(t, "pre-commit")
	manifest, err := filepath.Abs("../../.pre-commit-hooks.yaml")
	p := newProject(t)
	p.must(err)
	p.sh("pre-commit validate-manifest " + manifest)
}
