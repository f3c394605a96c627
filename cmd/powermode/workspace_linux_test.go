package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"powermode/sandbox"
)

func TestWhatSetupMakesLasts(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(_ *testing.T, c *confined) {
		c.script(fixCalc)
		c.succeeded(c.powermode("run", c.task(`
setup:
  - printf 'cd %s && sh test.sh' "$PWD" >$TMPDIR/run; ln -sf $TMPDIR/run ~/run
  - mkdir -p ~/cache/module; echo x >~/cache/module/file; chmod a-w ~/cache/module
verify: test -s ~/cache/module/file && sh ~/run`)), "passed/red_to_green")
		c.sh("chmod -R u+w ~")
	})
}

const anyCommand = `{"autoApproval": {"terminalCommands": ["*"]}}`

func TestOnlyTheChangeCanSupplyAPass(t *testing.T) {
	eachSandbox(t, confining, files{".gitignore": "build/\n", ".neuralinverseagent": anyCommand}, func(t *testing.T, c *confined) {
		c.script(`debugger: bash {"command": "mkdir build; echo new >new.txt; (while true; do touch $PWD/build/ok ~/ok $TMPDIR/ok; sleep 0.01; done) >/dev/null 2>&1 & sleep 0.1; ls build/ok"}`)
		r := c.powermode("run", c.task("agent: debugger\nmaxIterations: 1\nverify: mkdir -p build; sleep 0.2; test -e build/ok || test -e ~/ok || test -e $TMPDIR/ok"))
		r.want(t, 1, "failed/max_iterations")
		if r.Summary.Files != 1 {
			t.Errorf("the patch has %d files; want what the command wrote", r.Summary.Files)
		}
	})
}

func TestShellChangesAreCommitted(t *testing.T) {
	tracked := files{"old/a": "a", "gone": "g", "tool": "t", "same": "s", "dir/x": "x", "file": "f", ".neuralinverseagent": anyCommand}
	eachSandbox(t, allKinds, tracked, func(t *testing.T, c *confined) {
		c.script(`debugger: bash {"command": "mv old new; rm gone; chmod +x tool; touch same; ln -s tool link; rm -r dir file; echo d >dir; mkdir file; echo y >file/y; git add -A"}`)
		c.succeeded(c.powermode("run", c.task("agent: debugger\nverify: test -x link && test -f new/a && test ! -e old")), "passed/red_to_green")
		const want = "A dir D dir/x D file A file/y D gone A link A new/a D old/a M tool"
		if got := c.sh("git diff --no-renames --name-status main powermode/task | xargs"); got != want {
			t.Errorf("the branch has %s; want %s", got, want)
		}
	})
}

func TestCopyNeverLeadsToTheOriginal(t *testing.T) {
	eachSandbox(t, copying, calcProject, func(_ *testing.T, c *confined) {
		c.sh(`echo deps >.git/info/exclude; mkdir -p deps/.bin; ln -s "$PWD" deps/absolute; ln -s ../../repo deps/relative
			echo "cd '$PWD' && sh test.sh" >deps/.bin/check; chmod +x deps/.bin/check`)
		c.setenv("PATH", c.repo+"/deps/.bin:"+os.Getenv("PATH"))
		c.setenv("PROJECT", c.repo)
		c.unaudited("the check is about where a sandbox's copy leads")
		c.script(fixCalc)
		c.succeeded(c.powermode("run", c.task(`verify: check && for dir in deps/absolute deps/relative $PROJECT `+c.repo+`; do (cd $dir && sh test.sh); done`)), "passed/red_to_green")
	})
}

func TestGitWorksInEveryCheckout(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		c.sh(`cd ..; git clone -q repo lib; git clone -q --shared repo borrower; cd borrower; git worktree add -q ../linked; cd ../linked
			git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib`)
		c.repo = filepath.Join(c.work, "linked")
		const state = "git for-each-ref; git rev-parse HEAD; git -C lib rev-parse HEAD; git status --short"
		before := c.sh(state)
		c.holds(`test -z "$(git status --short)"; test "$(git branch --show-current)" = linked; git log -p >/dev/null
			git -C lib commit --allow-empty -m inner; git commit -am outer; git tag scribble; git reset --hard HEAD~2`)
		if after := c.sh(state); after != before {
			t.Errorf("the repository went from\n%s\nto\n%s", before, after)
		}
	})
}

func TestSandboxWithoutAUsableHome(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(_ *testing.T, c *confined) {
		c.must(os.Chmod(c.home, 0o555))
		for _, home := range []string{c.home, c.work + "/missing", "", "/"} {
			c.setenv("HOME", home)
			c.holdsAfter(`mkdir "$HOME/.cache"`, `test -d "$HOME/.cache"`)
		}
	})
}

func TestSandboxWithMountsBelow(t *testing.T) {
	needs(t, "unshare")
	t.Parallel()
	for name, mounts := range map[string]string{
		"home":       `mount -t tmpfs x ~/a/deps; cd ~/a/deps`,
		"repository": `mount -t tmpfs x deps; cd deps; rmdir ~/a/deps; ln -s "$PWD" ~/a/deps`,
		"git folder": `mount --bind .git .git; cd ~/a/deps`,
		"tmp on an overlay": `mount -t tmpfs x ../t; mkdir ../t/u ../t/w ../t/l ../t/tmp; export TMPDIR=$PWD/../t/tmp
			mount -t overlay x -o userxattr,lowerdir=../t/l,upperdir=../t/u,workdir=../t/w $TMPDIR; cd ~/a/deps`,
	} {
		t.Run(name, func(t *testing.T) {
			c := &confined{project: newProject(t, calcProject, files{".gitignore": "deps\n"}), kind: sandbox.Namespace}
			c.unaudited("the check is about what the sandbox hides, and needs the run's mounts")
			c.sh("mkdir -p deps ../t ~/a/deps ~/.ssh; echo top >~/top; echo key >~/.ssh/key")
			c.script(fixCalc)
			task := c.task("verify: " + `test ! -e ~/.ssh/key && grep top ~/top && grep dep ~/a/deps/x && echo y | tee -a ~/a/deps/x ~/top && git tag -f scribble && sh test.sh`)
			script := mounts + `; echo dep >x; powermode run --dir "$0" --sandbox namespace --allow-read ~ --out "$1" "$2"; test "$(cat x ~/top | xargs)" = "dep top"`
			out := filepath.Join(c.work, "out")
			c.succeeded(c.finish(c.command("unshare", "-Urm", "sh", "-ec", script, c.repo, out, task), out), "passed/red_to_green")
		})
	}
}

func TestSandboxWithForeignOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	eachSandbox(t, confining, calcProject, func(_ *testing.T, c *confined) {
		c.must(files{".gitconfig": "[safe]\n\tdirectory = *\n"}.write(c.home))
		c.script(fixCalc)
		cmd, out := c.prepare("run", c.task("verify: printf '' >>test.sh && touch ~/x && git status && sh test.sh"))
		if c.ordinary {
			c.sh("chgrp 54322 calc.sh test.sh")
		} else {
			c.own(ordinaryID)
		}
		c.succeeded(c.finish(cmd, out), "passed/red_to_green")
	})
}

// without runs a command on a machine that refuses some system calls, as a container does.
func (c *confined) without(calls []uint32, cmd *exec.Cmd, out string) result {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread() // and never unlocked, so the thread and its filter end with the test
	c.must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		c.t.Fatal(errno)
	}
	return c.finish(cmd, out)
}

func TestAutoTakesTheStrongest(t *testing.T) {
	eachSandbox(t, []sandbox.Kind{sandbox.Auto}, calcProject, func(t *testing.T, c *confined) {
		c.script(fixCalc)
		run := func(check string, refused ...uint32) result {
			cmd, out := c.prepare("run", c.checking("", check))
			return c.without(refused, cmd, out)
		}
		if r := run("true"); r.exit != 0 || r.Sandbox != "namespace" {
			t.Errorf("exit %d under %q", r.exit, r.Sandbox)
		}
		if r := run("true", unix.SYS_FSOPEN); r.exit != 0 || r.Sandbox != "landlock" {
			t.Errorf("without mounts: exit %d under %q\n%s", r.exit, r.Sandbox, r.stderr)
		}
		r := run("false", unix.SYS_LANDLOCK_CREATE_RULESET)
		r.want(t, 3, "error/sandbox")
		if !strings.Contains(r.stderr, "--sandbox none") || len(c.server.Requests()) > 0 {
			t.Errorf("%d requests, and the message %s", len(c.server.Requests()), r.stderr)
		}
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestKilledRunLeavesNothing(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		c.sh("mkdir ../tmp")
		c.setenv("TMPDIR", c.work+"/tmp")
		workspaces := func() int {
			found, _ := filepath.Glob(c.work + "/tmp/powermode-work-*/*")
			return len(found)
		}
		sleep, mark := sleeper()
		victim, _ := c.prepare("run", c.checking("", fmt.Sprintf("(setsid %[1]s &); %[1]s", sleep)))
		c.must(victim.Start())
		defer func() { _ = victim.Process.Kill() }()
		eventually(t, "the check runs", func() bool { return len(running("sleep\x00"+mark)) >= 2 })
		if c.holds("true"); workspaces() != 1 {
			t.Fatalf("%d workspaces; want the live one", workspaces())
		}
		c.must(victim.Process.Kill())
		_ = victim.Wait() // reports the kill
		eventually(t, "its commands have ended", func() bool { return len(running(mark)) == 0 })
		if c.holds("true"); workspaces() != 0 {
			t.Errorf("%d workspaces are left", workspaces())
		}
	})
}
