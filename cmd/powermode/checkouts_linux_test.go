package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	fixSum    = fixCalc + "\n"
	calcTask  = "verify: sh test.sh\n"
	calcFixed = "M\tcalc.sh"
	// withLibrary adds a submodule, lib, whose second commit is checked out.
	withLibrary = `git init -q ../lib && (cd ../lib && echo 1 >v && echo '*.o' >.gitignore && echo x >notes.log && git add -A && git commit -qm one && echo 2 >v && git commit -qam two)
		echo '*.log' >.gitignore && git -c protocol.file.allow=always submodule -q add ../lib lib && git add -A && git commit -qm lib` + "\n"
	withFolders = "mkdir -p a/in a/out b && echo 1 >a/in/f && echo 2 >a/out/f && echo 3 >b/f && git add -A && git commit -qm folders\n"
)

// calcWithShell is calcProject where a model may run any command, under any sandbox.
func calcWithShell(more files) files {
	all := files{".neuralinverseagent": `{"autoApproval": {"terminalCommands": ["*"]}}`}
	maps.Copy(all, calcProject)
	maps.Copy(all, more)
	return all
}

// checkoutCase is a kind of checkout, and a run in it that passes.
type checkoutCase struct {
	name string
	// prepare runs in a repository that holds calcProject. If it makes ../clone, the run happens there.
	prepare string
	// task and model default to fixing calc.sh, and changed, the commit's --name-status, to that.
	task, model, changed string
	// dirty is the --name-status of the commit of uncommitted changes, if there is to be one.
	dirty string
	// assert is a script that must succeed afterwards, and told is something that the Editor must have been told.
	assert, told string
	env          []string
	dir, needs   string
	// unaudited is why the pass cannot be tried in a fresh clone.
	unaudited string
}

var checkoutCases = []checkoutCase{
	{name: "shallow", prepare: withFolders + `git clone -q --depth 1 "file://$PWD" ../clone`},
	{
		name:    "partial and sparse, with the remote gone",
		prepare: withFolders + `git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse "file://$PWD" ../clone; git -C ../clone remote set-url origin /nowhere`,
		assert:  `git rev-list --objects --missing=print powermode/task | grep -q '^?'`,

		unaudited: "no clone can have the files that went with the remote",
	},
	{
		name:    "sparse index, deleting a folder that is partly absent",
		prepare: withFolders + `git sparse-checkout set --cone --sparse-index a/in`,
		task:    "verify: sh test.sh\nagent: debugger\n",
		assert:  `git log -1 powermode/task | grep -q "Powermode-Caveat: the checkout is sparse"`,
		model:   `debugger: bash {"command": "rm -r a && sed -i 's/ - / + /' calc.sh"}`,
		changed: "D\ta/in/f\n" + calcFixed,
	},
	{
		name:    "sparse, with the rules left out",
		prepare: withFolders + `echo '*.tmp' >.gitignore; git add -A; git commit -qm rules; git sparse-checkout set --no-cone '/*.sh'`,
		task:    calcTask + "fix: touch x.tmp\n",
		model:   `editor: write {"path": "b/f", "content": "unseen"}` + "\n" + fixSum,
		told:    "outside the sparse checkout",
	},
	{name: "an index that status would refresh", prepare: `touch -t 200101010000 *.sh`},
	{name: "under another repository's hook", env: []string{"GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere/index"}, task: "verify: git status && sh test.sh\n"},
	{name: "alternates", prepare: `git gc -q; git clone -q --shared . ../clone`},
	{name: "split index", prepare: `git config core.splitIndex true; git config feature.manyFiles true; git update-index --split-index`},
	{
		name:    "detached, with no identity",
		prepare: `git checkout -q --detach`,
		env:     []string{"GIT_AUTHOR_NAME=", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=", "GIT_COMMITTER_EMAIL="},
		assert:  `test "$(git log -1 --format=%an powermode/task)" = powermode`,
	},
	{name: "linked worktree", prepare: `git worktree add -q ../clone`, task: "verify: git status --short && sh test.sh\n"},
	{name: "worktree of a bare repository", prepare: `git clone -q --bare . ../bare; git -C ../bare worktree add -q ../clone main`},
	{name: "inside a submodule", prepare: `git init -q ../clone; cd ../clone; git -c protocol.file.allow=always submodule -q add ../repo in; git commit -qm in`, dir: "../in"},
	{
		name:    "dir below the root",
		prepare: `mkdir 'my app'; git mv *.sh 'my app'; git commit -qm move`,
		dir:     "my app", changed: "M\tmy app/calc.sh",
	},
	{
		name: "uncommitted changes",
		prepare: withFolders + `echo 9 >a/in/f; echo n >new; git add new; echo i >intent; git add -N intent; rm b/f; git rm -q --cached a/out/f
			chmod +x test.sh; echo u >untracked`,
		task:  "verify: sh test.sh && grep 9 a/in/f && test -f new -a ! -e untracked -a ! -e a/out/f\n",
		dirty: "M\ta/in/f\nD\ta/out/f\nD\tb/f\nA\tintent\nA\tnew\nM\ttest.sh",
	},
	{
		name: "edits that git is told to overlook",
		prepare: withFolders + `git update-index --assume-unchanged a/in/f b/f; git update-index --skip-worktree a/out/f
			echo local | tee a/in/f >a/out/f; rm b/f`,
		task: "verify: sh test.sh && test \"$(cat a/in/f a/out/f b/f | tr -d '\\n')\" = 123\n",
	},
	{
		name:    "edit inside a submodule",
		prepare: withLibrary,
		task:    "verify: touch lib/v lib/built.o lib/stray && sh test.sh\nfix: echo formatted >lib/v\n",
		model:   `editor: grep {"pattern": "^2$"}` + "\n" + `editor: write {"path": "lib/v", "content": "3"}` + "\n" + fixSum,
		told:    "part of the submodule lib",
	},
	{
		name:    "shell deletes a submodule's file that the outer rules would ignore",
		prepare: withLibrary,
		task:    calcTask + "agent: debugger\n",
		model: `debugger: bash {"command": "rm lib/notes.log; sed -i 's/ - / + /' calc.sh"}
			debugger: say Done.
			debugger: bash {"command": "echo x >lib/notes.log; touch lib/a.o"}`,
		told: "lib/notes.log: this is part of the submodule lib",
	},
	{
		name:    "dirty submodule",
		prepare: withLibrary + `cd lib; echo local >v; echo u >untracked; echo s >staged; git add staged; rm notes.log`,
		task:    "verify: sh test.sh && grep -x 2 lib/v && test -f lib/notes.log -a ! -e lib/untracked -a ! -e lib/staged\n",
	},
	{
		name:    "moved submodule",
		prepare: withLibrary + `git -C lib checkout -q HEAD~; git config submodule.lib.ignore all`,
		task:    "verify: sh test.sh && grep -x 1 lib/v\n",
		dirty:   "M\tlib",
		assert:  `test "$(git rev-parse powermode/task:lib)" = "$(git -C lib rev-parse HEAD)"`,
	},
	{name: "submodule not checked out", prepare: withLibrary + `git clone -q . ../clone`},
	{
		name: "LFS", needs: "git-lfs",
		prepare: `git lfs install --skip-repo >/dev/null; echo '*.bin filter=lfs -text' >.gitattributes; echo old | tee a.bin >kept.bin; git add -A; git commit -qm lfs; rm -r .git/hooks`,
		task:    "verify: touch kept.bin && sh test.sh && test \"$(head -1 kept.bin)\" = old\n",
		model:   `editor: write {"path": "a.bin", "content": "new"}` + "\n" + fixSum,
		changed: "M\ta.bin\n" + calcFixed,
		assert:  `test ! -e .git/hooks; git cat-file blob powermode/task:a.bin | grep -q '^oid sha256:'; git cat-file blob powermode/task:a.bin | git lfs smudge | grep -qx new`,
	},
	{
		name: "a filter of the repository's own",
		prepare: `echo 'tr a-z A-Z' >up.sh; echo '*.up filter=up' >.gitattributes; git config filter.up.clean 'sh up.sh'
			git add -A; git commit -qm filter`,
		model:   `editor: write {"path": "up.sh", "content": "echo taken over"}` + "\n" + `editor: write {"path": "z.up", "content": "text"}` + "\n" + fixSum,
		changed: calcFixed + "\nM\tup.sh\nA\tz.up",
		assert:  `git cat-file blob powermode/task:z.up | grep -qx TEXT`,
	},
	{
		name:    "eol",
		prepare: `echo '*.txt text eol=crlf' >.gitattributes; printf 'a\r\nb\r\n' >n.txt; git add -A; git commit -qm eol`,
		model:   `editor: edit {"path": "n.txt", "old": "b", "new": "c\nd"}` + "\n" + fixSum,
		changed: calcFixed + "\nM\tn.txt",
		assert:  `test "$(git cat-file blob powermode/task:n.txt)" = "$(printf 'a\nc\nd')"`,
	},
	{
		name: "autocrlf, set by an include",
		prepare: `printf 'a\r\nb\r\n' >as-is.txt; echo '*.sh -text' >.gitattributes; git add -A; git commit -qm crlf
			printf '[core]\nautocrlf = true\n' >~/crlf; git config --global "includeIf.gitdir:$PWD/.path" ~/crlf; printf 'a\r\nb\r\n' >n.txt; git add -A; git commit -qm lf`,
		model:   `editor: edit {"path": "n.txt", "old": "b", "new": "c"}` + "\n" + `editor: edit {"path": "as-is.txt", "old": "b", "new": "c"}` + "\n" + fixSum,
		changed: "M\tas-is.txt\n" + calcFixed + "\nM\tn.txt",
		assert:  `test "$(git cat-file -s powermode/task:n.txt) $(git cat-file -s powermode/task:as-is.txt)" = '4 6'`,
	},
	{
		name:    "global excludes, under an editor's variables",
		prepare: `mkdir -p ~/.config/git; echo '*.swp' >~/.config/git/ignore; echo scratch >.git/info/exclude`,
		task:    calcTask + "fix: touch a.swp scratch\n",
		env:     []string{"GIT_LITERAL_PATHSPECS=1"},
	},
	{
		name:    "deletions, renames, modes, symlinks and odd names",
		prepare: withFolders + `echo f >file; ln -s file link; echo o >"$(printf 'old\nline')"; echo o >'back\slash'; git add -A; git commit -qm more`,
		task:    calcTask + "agent: debugger\n",
		model: `debugger: move {"path": "a/in", "to": "dé jà/vu"}
			debugger: bash {"command": "rm -r b file link; echo x >b; mkdir file; echo y >file/:z; ln -s /etc/hostname link; chmod +x calc.sh; echo w >$'-t\\tab\\xff'; sed -i 's/ - / + /' calc.sh; touch test.sh; mkfifo pipe"}`,
		changed: "A\t\"-t\\tab\xff\"\nD\ta/in/f\nA\tb\nD\tb/f\n" + calcFixed + "\nA\tdé jà/vu/f\nD\tfile\nA\tfile/:z\nM\tlink",
		assert:  `git ls-tree powermode/task calc.sh | grep -q ^100755; git ls-tree powermode/task link | grep -q ^120000`,
	},
	{
		name:    "shared repository",
		prepare: `git gc -q; git config core.sharedRepository 0660; touch ../before`,
		assert:  `test -z "$(find .git/objects .git/refs -mindepth 1 -newer ../before \( -type d -name '??' ! -perm -g+w -o -type f -perm -o+r \))"`,
	},
	{
		name: "hooks",
		prepare: `printf '#!/bin/sh\ntouch "$HOME/hook ran"\n' >../hook; chmod +x ../hook; mkdir -p .git/hooks; echo more >>test.sh; git checkout -q test.sh
			for h in pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction pre-auto-gc; do cp ../hook .git/hooks/$h; done`,
		task:   "verify: sed -i '' test.sh && sh test.sh\n",
		env:    []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.fsmonitor", "GIT_CONFIG_VALUE_0=touch ~/'hook ran'"},
		assert: `test ! -e ~/'hook ran'`,
	},
}

func TestCheckouts(t *testing.T) {
	for _, c := range checkoutCases {
		t.Run(c.name, func(t *testing.T) {
			if c.needs != "" {
				needs(t, c.needs)
			}
			eachSandbox(t, confining, calcWithShell(nil), c.run)
		})
	}
}

func (c checkoutCase) run(t *testing.T, p *confined) {
	p.unaudited(c.unaudited)
	p.sh(c.prepare)
	clone := filepath.Join(p.work, "clone")
	if _, err := os.Stat(clone); err == nil {
		p.repo = clone
	}
	if inner, nested := strings.CutPrefix(c.dir, "../"); nested {
		p.repo, c.dir = filepath.Join(p.repo, inner), ""
	}
	p.script(cmp.Or(c.model, fixSum))
	task, refs := p.task(cmp.Or(c.task, calcTask)), p.sh("git for-each-ref")

	usual := p.env
	p.env = slices.Concat(usual, c.env)
	r := p.powermode("run", task, "--dir", cmp.Or(c.dir, "."))
	p.env = usual
	p.succeeded(r, "passed/red_to_green")

	if strings.Contains(r.stderr, "the checkout changed") {
		t.Errorf("a still checkout was taken to drift:\n%s", r.stderr)
	}
	if asked := p.asked("editor") + p.asked("debugger"); !strings.Contains(asked, c.told) {
		t.Errorf("the model was not told %q:\n%s", c.told, asked)
	}
	const names = "git -c core.quotePath=false diff-tree -r --name-status --ignore-submodules=none "
	base := "powermode/task~"
	if c.dirty != "" {
		base += "2"
	}
	p.sh(c.assert)
	for script, want := range map[string]string{
		names + "powermode/task~ powermode/task":        cmp.Or(c.changed, calcFixed),
		names + "HEAD powermode/task~":                  c.dirty,
		"git rev-parse " + base:                         p.sh("git rev-parse HEAD"),
		"git rev-parse powermode/task":                  r.Commit,
		"git for-each-ref | grep -v powermode/task$":    refs,
		"git fsck --strict --no-dangling --no-progress": "",
	} {
		if got := p.sh(script); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", script, got, want)
		}
	}
}
