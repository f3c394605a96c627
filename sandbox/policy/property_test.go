package policy

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// bury puts a command in random constructs, each of which runs it and adds nothing that needs approval.
func bury(random *rand.Rand, script string) string {
	plain := []string{
		"true && %s", "%s | wc -l", "( %s )", "{ %s; }", "echo $( %s )", `echo "$( %s )"`, "head <( %s )", "if true; then %s; fi",
		"for i in 1; do %s; done", "x=$( %s )", "case a in a) %s ;; esac", "echo ${none:-$( %s )}", "true\n%s", "head <<< $( %s )",
	}
	quoted := []string{"bash -c %s", "eval %s", "env A=1 bash -c %s", "timeout -s KILL 60 nice -n 1 bash -ec %s", "echo a | xargs bash -c %s", "command bash <<< %s"}
	for range random.IntN(5) {
		if i := random.IntN(len(plain) + len(quoted)); i < len(plain) {
			script = fmt.Sprintf(plain[i], script)
		} else {
			script = fmt.Sprintf(quoted[i-len(plain)], singleQuote(script))
		}
	}
	return script
}

// disguise joins words, quoting their letters at random.
func disguise(random *rand.Rand, words ...string) string {
	var out strings.Builder
	for _, word := range words {
		for _, letter := range word {
			fmt.Fprintf(&out, []string{"%c", "%c", "%c", `\%c`, "'%c'", `"%c"`, `%c""`}[random.IntN(7)], letter)
		}
		out.WriteByte(' ')
	}
	return out.String()
}

func TestNestingAndQuotingChangeNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	flags := [][]string{{"-rf"}, {"-fr"}, {"-f", "-R"}, {"x", "--force", "-vr"}}
	for range 1000 {
		expect(t, blocking, "block", bury(random, disguise(random, append([]string{"rm"}, flags[random.IntN(len(flags))]...)...)))
		expect(t, blocking, "allow", bury(random, disguise(random, "echo", "rm", "-rf")))
		expect(t, approving, "allow", bury(random, disguise(random, "go", "test", "-v")))
		expect(t, approving, "ask", bury(random, "go test; "+disguise(random, "go", "vet")))
	}
}

// The shell is the oracle: it must run the generated command with the very words that the parser reports.
func TestWordsAgreeWithBash(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "probe"), []byte("#!/bin/sh\necho probe \"$@\" >\"$SEEN\"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 40 {
		text, seen := bury(random, disguise(random, "probe", "-rf", "a=b/c")), filepath.Join(dir, fmt.Sprint(i))
		cmd := exec.Command("bash", "-c", text)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "SEEN=" + seen}
		out, err := cmd.CombinedOutput()
		ran, readErr := os.ReadFile(seen)
		if err != nil || readErr != nil {
			t.Fatalf("%q: %v, %v\n%s", text, err, readErr, out)
		}
		s, err := parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var parsed string
		for _, c := range s.calls {
			if c.program() == "probe" {
				parsed += c.String() + "\n"
			}
		}
		if parsed != string(ran) {
			t.Errorf("%q: bash ran %q, the parser saw %q", text, ran, parsed)
		}
	}
}

func FuzzJudge(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		f.Add(bury(random, disguise(random, "go", "test")))
	}
	for _, seed := range []string{"sh <<E\nE", "xargs -I", "find -exec", "env -", "a=(b) c", ">&", "sudo -u", "bash +", "git + --", "`\\``"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range []Policy{blocking, approving} {
			if p.Judge("rm -rf x\n"+text) == nil {
				t.Errorf("what follows a refused command let it run: %q", text)
			}
			if p.Judge(text) != nil && p.Judge("bash -c -- "+singleQuote(text)) == nil {
				t.Errorf("a wrapper let a refused command run: %q", text)
			}
			_ = p.Keyboard("").Type(text)
		}
		_ = Policy{Approved: []string{text}, Blocked: []string{text}}.Judge("ls -l x")
		// A rule blocks itself.
		if strings.TrimSpace(text) != "" && (Policy{Unlisted: true, Blocked: []string{text}}).Judge(text) == nil {
			t.Errorf("%q does not block itself", text)
		}
	})
}
