package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"powermode/sandbox"
)

// ordinaryID is the user and group that root's tests also run the binary as.
const ordinaryID = 54321

// confined is a project whose runs use one kind of sandbox, as this user or an ordinary one.
type confined struct {
	*project
	kind     sandbox.Kind
	ordinary bool
}

var (
	confining = []sandbox.Kind{sandbox.Namespace, sandbox.Landlock}
	copying   = []sandbox.Kind{sandbox.Landlock, sandbox.None}
	allKinds  = []sandbox.Kind{sandbox.Namespace, sandbox.Landlock, sandbox.None}
)

// eachSandbox runs a test under each kind as this user and, for root, as an ordinary user too.
func eachSandbox(t *testing.T, kinds []sandbox.Kind, tracked files, test func(*testing.T, *confined)) {
	t.Helper()
	t.Parallel()
	for _, kind := range kinds {
		for user, ordinary := range map[string]bool{"self": false, "ordinary": true} {
			if !ordinary || os.Geteuid() == 0 {
				t.Run(string(kind)+"/"+user, func(t *testing.T) {
					t.Parallel()
					test(t, &confined{newProject(t, tracked), kind, ordinary})
				})
			}
		}
	}
}

// own gives the whole work folder to a user.
func (c *confined) own(id int) {
	c.t.Helper()
	c.must(os.Chmod(filepath.Dir(c.work), 0o755))
	c.must(filepath.WalkDir(c.work, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, id, id)
	}))
}

// prepare returns the command for a run, and its output folder.
func (c *confined) prepare(args ...string) (*exec.Cmd, string) {
	c.t.Helper()
	out, err := os.MkdirTemp(c.work, "out")
	c.must(err)
	cmd := c.command(binary, append(args, "--sandbox", string(c.kind), "--out", out)...)
	if c.ordinary {
		c.own(ordinaryID)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}}
	}
	return cmd, out
}

// powermode runs the binary, and asserts that it left the checkout as it was.
func (c *confined) powermode(args ...string) result {
	c.t.Helper()
	before, err := checkoutState(c.repo)
	c.must(err)
	r := c.finish(c.prepare(args...))
	if c.ordinary {
		c.own(0)
	}
	if after, err := checkoutState(c.repo); err != nil || after != before {
		c.t.Errorf("the checkout changed from\n%s\nto\n%s\n(%v)", before, after, err)
	}
	return r
}

// prelude lets a script assert that a command fails, which `!` does not under set -e.
const prelude = `fails() { if "$@"; then echo "should have failed: $*"; exit 1; fi; }; set -x; `

// checking is a task that passes with no model if its check does, whatever that writes.
func (c *confined) checking(setup, check string) string {
	yaml := fmt.Sprintf("when: failing\nprotect: ['**']\nverify: %s\n", strconv.Quote(prelude+check))
	if setup != "" {
		yaml += fmt.Sprintf("setup: %s\n", strconv.Quote(prelude+setup))
	}
	return c.task(yaml)
}

// holds asserts that a script succeeds in the sandbox.
func (c *confined) holds(check string, flags ...string) result {
	c.t.Helper()
	return c.holdsAfter("", check, flags...)
}

func (c *confined) holdsAfter(setup, check string, flags ...string) result {
	c.t.Helper()
	r := c.powermode(append([]string{"run", c.checking(setup, check)}, flags...)...)
	c.succeeded(r, "unchanged")
	return r
}

// succeeded asserts an ending with exit code 0 under the kind asked for, and shows the logs otherwise.
func (c *confined) succeeded(r result, ending string) {
	c.t.Helper()
	if r.exit != 0 {
		logs, _ := filepath.Glob(filepath.Join(r.out, "*", "logs", "*"))
		for _, log := range logs {
			text, _ := os.ReadFile(log)
			c.t.Logf("%s:\n%s", filepath.Base(log), text)
		}
	}
	r.want(c.t, 0, ending)
	if c.kind != sandbox.Auto && r.Sandbox != string(c.kind) {
		c.t.Errorf("the report names the sandbox %q", r.Sandbox)
	}
}

func (c *confined) setenv(name, value string) { c.env = append(c.env, name+"="+value) }

// running lists the processes whose command line holds a mark.
func running(mark string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline") // the pattern is valid
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), mark) {
			found = append(found, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return found
}

// fixCalc is the model that repairs calcProject.
const fixCalc = `editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`
