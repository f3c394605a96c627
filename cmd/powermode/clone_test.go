package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// claim is what a pass promises: that these commands succeed on this tree. Trying it takes git and bash, and
// nothing of powermode's.
type claim struct {
	// The tree is committed on top of head, or staged there as a hook finds it. A first commit has no head.
	head, tree string
	staged     bool
	// prefix is the folder in which the commands run.
	prefix        string
	setup, checks []string
}

// machine is where a claim was made. A trial reads it, and writes only to a folder of its own.
type machine struct {
	repo, home string
	env        []string
}

// trial is what became of a claim in a fresh clone.
type trial struct {
	// failures holds each command that failed, with its output.
	failures []string
	// rewrite is a patch of what the checks did to tracked files.
	rewrite string
}

func (t trial) holds() bool { return len(t.failures) == 0 && t.rewrite == "" }

func (t trial) String() string {
	text := strings.Join(t.failures, "\n")
	if t.rewrite != "" {
		text += "\nthe checks rewrote tracked files:\n" + t.rewrite
	}
	return text
}

// trials keeps the suite quick, since many tests end on the same tree.
var trials sync.Map

// try returns an error only if the clone cannot be made.
func (m machine) try(c claim) (trial, error) {
	key := fmt.Sprintf("%s %q %q %q", c.tree, c.prefix, c.setup, c.checks)
	if c.staged {
		key += " staged on " + c.head
	}
	once, _ := trials.LoadOrStore(key, sync.OnceValues(func() (trial, error) { return m.tryAfresh(c) }))
	if result, err := once.(func() (trial, error))(); err == nil {
		return result, nil
	}
	return m.tryAfresh(c) // the fault may be that of another test's repository
}

func (m machine) tryAfresh(c claim) (result trial, err error) {
	dir, err := os.MkdirTemp("", "powermode-clone-")
	if err != nil {
		return result, err
	}
	defer removeAll(dir)
	fresh, err := m.cloneInto(dir, c)
	if err != nil {
		return result, err
	}
	run := func(command string) {
		if out, err := fresh.bash(filepath.Join(fresh.repo, c.prefix), fresh.moved.Replace(command), fresh.env); err != nil {
			result.failures = append(result.failures, fmt.Sprintf("$ %s\n%s(%v)", command, out, err))
		}
	}
	for _, command := range c.setup {
		if run(command); len(result.failures) > 0 {
			return result, nil
		}
	}
	// It goes by the tree, since a check may commit, and leaves the index as it is, since one may read that.
	diff := "git -c core.safecrlf=false diff-index -p --binary --ignore-submodules=untracked " + c.tree
	before := ""
	if len(c.setup) > 0 {
		if before, err = fresh.git(diff); err != nil {
			return result, err
		}
	}
	for _, command := range c.checks {
		run(command)
	}
	after, err := fresh.git(diff)
	if after != before {
		result.rewrite = after
	}
	return result, err
}

// clone is another machine, with the same things installed.
type clone struct {
	machine
	dir string
	// moved turns the first machine's paths into this one's.
	moved *strings.Replacer
}

// cloneScript makes a local clone, which also has the objects that no branch leads to.
const cloneScript = `
printf '\n[safe]\ndirectory = *\n[protocol "file"]\nallow = always\n' >>~/.gitconfig
git clone -q --no-checkout --no-hardlinks --template= "$from" .
if [ -n "$staged" ]; then
	[ -z "$head" ] || git update-ref --no-deref HEAD $head
elif [ "$(git rev-parse $head^{tree})" = $tree ]; then
	git update-ref --no-deref HEAD $head
else
	git update-ref --no-deref HEAD "$(git commit-tree -p $head -m change $tree)"
fi
git read-tree -u --reset $tree
[ ! -e .gitmodules ] || git submodule -q update --init --recursive`

func (m machine) cloneInto(dir string, c claim) (clone, error) {
	fresh := clone{dir: dir, machine: machine{repo: filepath.Join(dir, filepath.Base(m.repo)), home: dir + "/.home"}}
	fresh.moved = strings.NewReplacer(m.repo, fresh.repo, m.home, fresh.home)
	for _, pair := range m.env {
		// A hook's variables would lead git back to the first repository.
		if name, _, _ := strings.Cut(pair, "="); !slices.Contains([]string{"GIT_DIR", "GIT_INDEX_FILE", "PWD"}, name) {
			fresh.env = append(fresh.env, fresh.moved.Replace(pair))
		}
	}
	fresh.env = append(fresh.env, "HOME="+fresh.home, "TMPDIR="+dir+"/.tmp")
	if err := errors.Join(os.Mkdir(fresh.repo, 0o777), os.Mkdir(dir+"/.tmp", 0o777), fresh.copy(m.home)); err != nil {
		return fresh, err
	}
	variables := []string{"from=" + m.repo, "head=" + c.head, "tree=" + c.tree}
	if c.staged {
		variables = append(variables, "staged=1")
	}
	if _, err := fresh.git(cloneScript, variables...); err != nil {
		return fresh, err
	}
	return fresh, fresh.copyDependencies(m.repo)
}

// copyDependencies stands for the install that a test did in its checkout.
func (c clone) copyDependencies(repo string) error {
	return filepath.WalkDir(repo, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Name() != "node_modules" && !exists(filepath.Join(path, "pyvenv.cfg")):
			return nil
		case !exists(c.moved.Replace(path)): // or else it is tracked
			if err := c.copy(path); err != nil {
				return err
			}
		}
		return fs.SkipDir
	})
}

// copy brings a folder to the clone. Links and scripts follow, or an editable install would test the checkout.
func (c clone) copy(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch to := c.moved.Replace(path); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o777)
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			return errors.Join(err, os.Symlink(c.moved.Replace(target), to))
		case entry.Type().IsRegular():
			data, err := os.ReadFile(path)
			if !bytes.Contains(data, []byte{0}) {
				data = []byte(c.moved.Replace(string(data)))
			}
			return errors.Join(err, os.WriteFile(to, data, info.Mode()|0o600))
		}
		return nil
	})
}

// git runs a script of the harness's own, which no variable of a scenario's may disturb.
func (c clone) git(script string, variables ...string) (string, error) {
	out, err := c.bash(c.repo, script+"\n", append(cleanEnv(c.home), variables...))
	if err != nil {
		return "", fmt.Errorf("no fresh clone: %w\n%s", err, out)
	}
	return out, nil
}

// bash runs a command in the shell that the manual names.
func (c clone) bash(dir, command string, env []string) (string, error) {
	// A pipe would stay open for as long as anything that the command left running.
	log, err := os.CreateTemp(c.dir, ".log")
	if err != nil {
		return "", err
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-eo", "pipefail", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, log, log
	failed := cmd.Run()
	out, err := os.ReadFile(log.Name())
	return string(out), errors.Join(failed, err)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// removeAll also removes folders that a package manager made read-only.
func removeAll(dir string) {
	if os.RemoveAll(dir) != nil {
		_ = exec.Command("chmod", "-R", "u+rwx", dir).Run() // at worst, a temporary folder stays
		os.RemoveAll(dir)
	}
}
