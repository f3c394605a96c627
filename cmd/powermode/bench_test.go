package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// sourceFiles makes n files of about 2 kB that look like code, a hundred to a folder.
func sourceFiles(dir string, n int) files {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	words := strings.Fields("err ctx value name result index buffer request config handler parse write read next item state count path size node")
	word := func() string { return words[random.IntN(len(words))] }
	made := files{}
	for i := range n {
		var text strings.Builder
		for range 5 + random.IntN(25) {
			fmt.Fprintf(&text, "// %s returns the %s.\nfunc %s%s%d(%s int) error {\n\tif %s := %s.%s(%d); %s != nil {\n\t\treturn %s\n\t}\n}\n\n",
				word(), word(), word(), strings.ToUpper(word()), random.IntN(9999), word(), word(), word(), word(), random.IntN(99), word(), word())
		}
		made[fmt.Sprintf("%s/area%d/part%d/file%d.txt", dir, i/2000, i/100, i)] = text.String()
	}
	return made
}

// failingThenFixed is a model whose Editor needs so many iterations, each failing in a new way.
func failingThenFixed(iterations int) modeltest.Model {
	return func(request modeltest.Request) modeltest.Reply {
		step := strings.Count(request.String(), "\n[assistant] ")
		if request.Role != "editor" || step%2 == 1 {
			return modeltest.Reply{Text: "Done."}
		}
		content := fmt.Sprintf(`sum() { echo $(($1 + $2 + %d)); }`, iterations-1-step/2)
		return modeltest.Reply{Calls: []modeltest.Call{{Tool: "write", Arguments: fmt.Sprintf(`{"path": "calc.sh", "content": %q}`, content)}}}
	}
}

// timed runs the binary, which must succeed, and returns how long that took in milliseconds.
func (p *project) timed(args ...string) (result, float64) {
	p.t.Helper()
	started := time.Now()
	r := p.powermode(args...)
	elapsed := time.Since(started)
	if r.exit != 0 {
		p.t.Fatalf("exit %d\n%s", r.exit, r.stderr)
	}
	return r, milliseconds(elapsed)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkLargeRepository has 100,000 tracked files, and 30,000 ignored ones.
func BenchmarkLargeRepository(b *testing.B) {
	p := newProject(b, calcProject, files{".gitignore": "node_modules/\n"}, sourceFiles("src", 100_000), sourceFiles("node_modules", 30_000))
	p.sh("git repack -adq; git status; sync")
	task := p.task("verify: sh test.sh")
	b.Run("task", func(b *testing.B) {
		const further = 10
		var whole, longer float64
		for b.Loop() {
			p.serve(failingThenFixed(1))
			_, one := p.timed("run", task, "--fresh")
			p.serve(failingThenFixed(1 + further))
			_, many := p.timed("run", task, "--fresh")
			whole, longer = whole+one, longer+many
		}
		b.ReportMetric(whole/float64(b.N), "ms/task")
		b.ReportMetric((longer-whole)/further/float64(b.N), "ms/iteration")
	})
	for _, query := range [][2]string{
		{"literal", "parseCONFIG123"}, {"any-case", "(?i)parseconfig123"}, {"regexp", `func \w+NODE42\d\(`},
		{"either", "ctxPATH77|itemSIZE88"}, {"no-literal", `[A-Z]{7}[1-3]{4}`},
	} {
		b.Run("grep/"+query[0], func(b *testing.B) { p.benchmarkGrep(b, query[1]) })
	}
}

// benchmarkGrep times a run's first and third search, by its journal, beside ripgrep. The second, for another
// pattern, is the one that fills the sieve.
func (p *project) benchmarkGrep(b *testing.B, pattern string) {
	needs(b, "rg")
	p.sh("rg --count . src >/dev/null") // so that neither pays for a cold cache
	var ours [3]time.Duration
	var theirs time.Duration
	for b.Loop() {
		p.script(fmt.Sprintf("architect: grep {\"pattern\": %q}\narchitect: grep {\"pattern\": \"bufferNAME45\"}\narchitect: grep {\"pattern\": %[1]q}", pattern))
		r, _ := p.timed("run", p.task("goal: Look.\nagent: architect"))
		started := time.Now()
		lines, err := p.command("rg", "--line-number", pattern, ".").Output()
		theirs += time.Since(started)
		for i := range ours {
			call := r.Sessions[0].Messages[1+i].Parts[1].Call
			ours[i] += call.Time.End.Sub(call.Time.Start)
			if want := fmt.Sprint(strings.Count(string(lines), "\n")); err != nil || i != 1 && call.Metadata["matches"] != want {
				b.Fatalf("%s matches, where ripgrep has %s (%v)", call.Metadata["matches"], want, err)
			}
		}
	}
	for i, unit := range []string{"ms/first", "ms/second", "ms/third"} {
		b.ReportMetric(milliseconds(ours[i])/float64(b.N), unit)
	}
	b.ReportMetric(milliseconds(theirs)/float64(b.N), "ms/ripgrep")
}

// readsThenFixes is a model that takes so many steps.
func readsThenFixes(steps int) modeltest.Model {
	return func(request modeltest.Request) modeltest.Reply {
		if step := strings.Count(request.String(), "\n[assistant] "); request.Role == "explorer" && step < steps {
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "read", Arguments: fmt.Sprintf(`{"path": "lines", "start": %d, "end": %d}`, step+1, step+5)}}}
		}
		return failingThenFixed(1)(request)
	}
}

// BenchmarkJournal is what derives from a journal, at an ordinary length and at ten times that.
func BenchmarkJournal(b *testing.B) {
	for _, steps := range []int{50, 500} {
		p := newProject(b, calcProject, files{"lines": numbered("line %d\n", 600), ".neuralinverseagent": `{"maxSteps": 1000}`})
		p.serve(readsThenFixes(steps))
		task := p.task("verify: sh test.sh\nbudget: {tokens: 100000000}")
		recorded, _ := p.timed("run", task, "--budget-tokens", "100000000")
		b.Run(fmt.Sprint("replay/steps=", steps), func(b *testing.B) {
			for b.Loop() {
				p.timed("run", task, "--replay", recorded.out)
			}
		})
		path := filepath.Join(recorded.out, "task", session.JournalName)
		journal, err := os.ReadFile(path)
		p.must(err)
		b.Run(fmt.Sprint("resume/steps=", steps), func(b *testing.B) {
			for b.Loop() {
				p.must(os.WriteFile(path, journal[:len(journal)-2], 0o666)) // which tears off its ending
				p.sh("git branch -D powermode/task")
				p.finish(p.command("powermode", "resume", recorded.out), recorded.out).want(b, 0, "passed/red_to_green")
			}
		})
	}
}

// BenchmarkFixup has checks that take no time, so all of it is what fixup adds.
func BenchmarkFixup(b *testing.B) {
	for _, staged := range []int{10, 100} {
		p := newProject(b, sourceFiles("src", 100*staged))
		p.sh("sleep 1; git status; sync") // git reads again each file that is as new as the index
		stage := fmt.Sprintf("git reset -q --hard; git ls-files | head -%d | while read -r f; do echo bad >>$f; done; git add -u", staged)
		b.Run(fmt.Sprint("clean/staged=", staged), func(b *testing.B) {
			p.sh(stage)
			for b.Loop() {
				p.must(p.command("powermode", "fixup", "--verify", "true").Run()) // with no --out, as a hook runs it
			}
		})
		b.Run(fmt.Sprint("repair/staged=", staged), func(b *testing.B) {
			task := p.task("verify: '! grep -q ^bad {{files}}'\nfix: sed -i s/^bad/good/ {{files}}")
			for b.Loop() {
				b.StopTimer()
				p.sh(stage)
				b.StartTimer()
				p.timed("fixup", "--stage", task)
			}
		})
	}
}
