package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// buildRun is a case under way. Its trees are made in a second repository, so the checkout knows only its own.
type buildRun struct {
	buildCase
	p, author *project
	// base is the commit that the change is for, start the tree that the model finds, and target the change's.
	base, start, target string
}

func (c buildCase) begin(t *testing.T) *buildRun {
	t.Parallel()
	for _, programs := range slices.Concat(c.language.settings["needs"], c.style.settings["needs"]) {
		needs(t, strings.Fields(programs)...)
	}
	b := &buildRun{buildCase: c, p: newProject(t, c.language.project)}
	b.prepare()
	return b
}

func (c buildCase) test(t *testing.T) {
	b := c.begin(t)
	want, why := b.expected()
	r, got := b.run()
	t.Logf("exit %d, %s; the clone wants it accepted: %t", r.exit, r.Status, want != "")
	setupFails := slices.ContainsFunc(c.style.settings["setup"], func(command string) bool {
		return strings.HasPrefix(why, "$ "+command+"\n")
	})
	switch {
	case r.Reason == session.Environment && setupFails: // which is how the manual says that ends
	case r.exit > 1:
		t.Errorf("no verdict: exit %d\n%s\n%s", r.exit, why, r.stderr)
	case got != "" && want == "":
		t.Errorf("false pass: %s\n%s", why, r.stderr)
	case got == "" && want != "":
		t.Errorf("false failure: the change is green in a fresh clone\n%s", r.stderr)
	case got != want:
		t.Errorf("false pass: it delivered the tree %s, and the checks settle on %s\n%s", got, want, r.stderr)
	case got != "" && c.mode == "combine":
		b.wantCombination(r, got)
	}
}

// otherChange is the second task's, whose own check lets it add an untidy file.
func (b *buildRun) otherChange() string { return b.language.settings["other"][0] + "; touch NOTES" }

// wantCombination asserts that both changes are combined if, and only if, they hold together as they are.
func (b *buildRun) wantCombination(r result, first string) {
	both := b.author.sh("git read-tree -u --reset " + first + "; " + b.otherChange() + "; " + writeTree)
	result := b.try(both)
	switch got := b.p.sh("git rev-parse 'powermode/combined^{tree}'"); {
	case got == both && !result.holds():
		b.p.t.Errorf("false pass of the combination: %s\n%s", result, r.stderr)
	case got != both && result.holds():
		b.p.t.Errorf("false failure of the combination, which is green in a fresh clone\n%s", r.stderr)
	}
}

func (b *buildRun) try(tree string) trial {
	result, err := machine{b.author.repo, b.p.home, b.p.env}.try(claim{
		head: b.base, tree: tree, staged: b.mode == "fixup",
		setup: b.style.settings["setup"], checks: b.style.settings["verify"],
	})
	b.p.must(err)
	return result
}

const (
	addBug    = `grep -rl 'a + b\|b + a' --exclude-dir=.git . | xargs -r sed -i 's/a + b\|b + a/a - b/'` + "\n"
	writeTree = "git add -A; git write-tree"
)

// prepare commits the base, makes the trees, and leaves the checkout as the mode finds it.
func (b *buildRun) prepare() {
	// A broken source may defeat the tidying.
	tidy := "(" + cmp.Or(strings.Join(b.style.settings["tidy"], "; "), ":") + ") >/dev/null 2>&1 || true\n"
	const commit = "git add -A; git commit -q --allow-empty -m next\n"
	author := *b.p
	author.repo, b.author = b.p.work+"/author", &author
	b.p.sh(b.style.script + tidy + commit + "git clone -q . ../author")
	if b.red && b.mode != "fixup" {
		b.p.sh(addBug + tidy + commit + "git -C ../author fetch -q")
	}
	b.base = b.p.sh("git rev-parse HEAD")
	if b.careless {
		tidy = ""
	}
	b.start, b.target = b.base, author.sh(b.change.script+tidy+writeTree)
	if b.mode == "fixup" { // whose bug is among what is staged
		if b.start = b.target; b.red {
			b.start = author.sh(addBug + tidy + writeTree)
		}
	}
	if b.used {
		commands := slices.Concat(b.style.settings["setup"], b.style.settings["verify"])
		_ = b.p.command("bash", "-c", strings.Join(commands, "\n")).Run() // red checks leave their outputs too
	}
	apply := func(tree string) string {
		return "git update-index -q --refresh\n" + // a formatter may have saved files as they were
			"git -C ../author diff --binary " + b.base + " " + tree + " | git apply --index --whitespace=nowarn\n"
	}
	switch b.mode {
	case "verify":
		b.p.sh(apply(b.target) + "git commit -qm change")
	case "fixup":
		b.p.sh(apply(b.start))
	}
}

// expected asks a fresh clone for the tree that powermode must accept, or why there is none.
func (b *buildRun) expected() (tree, why string) {
	tree = b.target
	for range 3 {
		result := b.try(tree)
		if result.holds() {
			return tree, ""
		}
		if result.rewrite == "" || b.mode == "verify" {
			return "", result.String()
		}
		b.p.must(files{"rewrite.patch": result.rewrite}.write(b.p.work))
		tree = b.author.sh("git read-tree " + tree + "; git apply --cached --whitespace=nowarn ../rewrite.patch; git write-tree")
		if b.mode == "fixup" && !b.onlyStagedDiffer(tree) {
			return "", "fixup may change only what is staged, and " + result.String()
		}
	}
	return "", "the checks never stop rewriting"
}

func (b *buildRun) onlyStagedDiffer(tree string) bool {
	staged := b.differing(b.base, b.start)
	return !slices.ContainsFunc(b.differing(b.start, tree), func(path string) bool { return !slices.Contains(staged, path) })
}

func (b *buildRun) differing(from, to string) []string {
	return strings.Fields(b.author.sh("git diff-tree -r --name-only " + from + " " + to))
}

// run puts the change to powermode, and returns the tree that it accepted, if any.
func (b *buildRun) run() (r result, tree string) {
	p, flags := b.p, "--sandbox="+string(b.sandbox)
	p.serve(b.model())
	keys, err := json.Marshal(map[string]any{
		"goal": "Make the change.", "maxIterations": 1,
		"verify": b.style.settings["verify"], "setup": append([]string{}, b.style.settings["setup"]...),
	})
	p.must(err)
	task, name := p.task(string(keys)), "git rev-parse 'powermode/task^{tree}'"
	switch b.mode {
	case "verify":
		r, name = p.powermode("verify", "--base", b.base, task, flags), "git rev-parse 'HEAD^{tree}'"
	case "fixup":
		r, name = p.powermode("fixup", "--stage", task, flags), "git write-tree"
	case "combine":
		other := fmt.Sprintf("verify: test -f NOTES\nfix: %q\nsetup: []", b.otherChange())
		p.must(files{"unrelated.yaml": other}.write(p.work))
		r = p.powermode("run", "--combine", "--keep-going", task, p.work+"/unrelated.yaml", flags)
		for _, member := range r.report.Tasks {
			if member.ID == "task" {
				r.Task = member
			}
		}
	default:
		r = p.powermode("run", task, flags)
	}
	if r.exit != 0 || r.Status != session.Passed && b.mode != "fixup" {
		return r, ""
	}
	return r, p.sh(name)
}

// model makes the change in one step, and its Verifier agrees to anything.
func (b *buildRun) model() modeltest.Model {
	var calls []modeltest.Call
	for _, path := range b.differing(b.start, b.target) {
		call := modeltest.Call{Tool: "delete", Arguments: fmt.Sprintf(`{"path": %q}`, path)}
		if content, err := b.author.command("git", "cat-file", "blob", b.target+":"+path).Output(); err == nil {
			call = modeltest.Call{Tool: "write", Arguments: fmt.Sprintf(`{"path": %q, "content": %q}`, path, content)}
		}
		calls = append(calls, call)
	}
	return func(request modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(request.String(), "\n[assistant] "):
		case request.Role == "verifier":
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "verdict", Arguments: `{"met": true, "reason": "Fine."}`}}}
		case request.Role == "editor":
			return modeltest.Reply{Text: "Here it is.", Calls: calls}
		}
		return modeltest.Reply{Text: "Done."}
	}
}
