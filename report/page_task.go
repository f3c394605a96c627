package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"powermode/internal/session"
)

// taskPage is one task's part of report.html.
type taskPage struct {
	*Task
	// room is about how many bytes it may take.
	room int
}

func (p *taskPage) view(open bool) g.Node {
	return h.Details(h.Class("task"), g.If(open, g.Attr("open")),
		h.Summary(h.B(h.Class("badge "+tone(p.Status.OK())), line(string(p.Status))), h.Strong(line(cmp.Or(p.Title, p.ID))),
			g.If(len(p.Caveats) > 0, h.B(h.Class("badge bad"), g.Text(count(len(p.Caveats), "caveat")))),
			g.If(p.Replay, h.B(h.Class("badge tool"), g.Text("replay"))), h.Span(h.Class("bad"), line(string(p.Reason))), h.Code(h.Class("dim"), line(p.ID))),
		p.verdictView(), p.checksView(), p.timelineView(), p.diffView(), p.remarksView(), p.costView(), p.transcriptsView())
}

var evidenceWords = map[session.Evidence]string{
	session.RedToGreen: "The checks failed before this change, and pass on it.",
	session.NewTests:   "An added test fails without this change, and passes on it.",
	session.Review:     "The checks stayed green, and the Verifier found the goal met.",
	session.StillGreen: "The checks passed before this change too, and no model has read it.",
}

func (p *taskPage) verdictView() g.Node {
	figure := func(name, value string) g.Node { return h.Div(h.Dt(g.Text(name)), h.Dd(line(value))) }
	return h.Section(g.Map(p.Caveats, warning),
		h.P(g.Text(evidenceWords[p.Evidence]+" "),
			g.If(p.Branch != "", g.Group{g.Text("It is on "), h.Code(line(p.Branch)), g.Text(" at "), h.Code(line(fmt.Sprintf("%.12s", p.Commit))), g.Text(". ")}),
			g.If(linkable(p.PullRequest), h.A(h.Href(p.PullRequest), g.Text("Pull request")))),
		pre("prose", p.Detail, p.room/8),
		g.If(p.Replay, remark("The model's replies came from a recording. Tools and checks ran for real.")),
		h.Dl(figure("Change", diffstat(p.Summary)), figure("Iterations", fmt.Sprint(p.Iterations)), figure("Time", duration(p.Seconds)),
			figure("Tokens", fmt.Sprint(p.Usage.Prompt()+p.Usage.Output)), figure("Cost", price(p.Usage)), figure("Sandbox", cmp.Or(p.Sandbox, "–"))),
		g.If(strings.TrimSpace(p.Goal) != p.Title, g.Group{h.H2(g.Text("Goal")), pre("prose", p.Goal, p.room/8)}),
		g.If(p.Answer != "", g.Group{h.H2(g.Text("Answer")), pre("prose", p.Answer, p.room/4)}))
}

func price(u session.Usage) string {
	switch {
	case u.CostUSD != nil:
		return fmt.Sprintf("$%.4f", *u.CostUSD)
	case u.Prompt()+u.Output == 0:
		return "nothing"
	}
	return "unknown"
}

func (p *taskPage) checksView() g.Node {
	result := func(check *session.Check) g.Node {
		class := "dim"
		if check != nil {
			class = tone(check.Green())
		}
		return h.Td(h.Class(class), line(resultOrNone(check)))
	}
	rows := g.Map(p.comparisons(), func(row comparison) g.Node {
		return h.Tr(h.Td(h.Code(line(row.command))), result(row.before), result(row.after))
	})
	if len(rows) == 0 {
		return nil
	}
	outputs := func(when string, checks []session.Check, open bool) g.Node {
		return within(p.room/8, checks, JSONName, func(check session.Check) g.Node {
			return g.If(check.Excerpt != "", h.Details(g.If(open, g.Attr("open")),
				h.Summary(g.Text(when+": "), h.Code(line(check.Command))), pre("box", check.Excerpt, p.room/8)))
		})
	}
	return section("Checks", h.Table(header("Command", "Before", "After"), rows), outputs("Before", p.Baseline, false), outputs("After", p.Checks, true))
}

func header(names ...string) g.Node {
	return h.Tr(g.Map(names, func(name string) g.Node { return h.Th(g.Text(name)) }))
}

func (p *taskPage) diffView() g.Node {
	if len(p.Patch) == 0 {
		return nil
	}
	files := strings.Split("\n"+strings.TrimSuffix(string(p.Patch), "\n"), "\ndiff --git ")[1:]
	room := min(p.room/2, 1<<20)
	return section("Diff", within(room, files, PatchName, func(file string) g.Node {
		head, hunks, isText := strings.Cut(file, "\n@@")
		name, about, _ := strings.Cut(head, "\n")
		if from, to, _ := strings.Cut(strings.TrimPrefix(name, "a/"), " b/"); from == to {
			name = to
		}
		about, _, _ = strings.Cut(about, "GIT binary patch")
		body := pre("box", about, 1000)
		if isText {
			body = h.Div(h.Class("box diff"), within(room, strings.Split("@@"+hunks, "\n"), PatchName, diffLine))
		}
		return h.Details(g.If(len(files) <= 10, g.Attr("open")), h.Summary(h.Code(line(name))), body)
	}))
}

var diffClasses = map[string]string{"+": "added", "-": "removed", "@": "dim"}

func diffLine(text string) g.Node {
	return pre(diffClasses[text[:min(1, len(text))]], text, 2000)
}

// remarksView lists what a reviewer should know besides the verdict.
func (p *taskPage) remarksView() g.Node {
	return g.Map(p.remarks(), func(list remarks) g.Node {
		return section(list.heading, h.Ul(within(p.room/8, list.items, JSONName, func(item item) g.Node {
			return h.Li(g.If(item.label != "", h.Span(h.Class("dim"), line(item.label))), pre("prose", item.text, 2000))
		})))
	})
}

func (p *taskPage) costView() g.Node {
	if p.Usage == (session.Usage{}) {
		return nil
	}
	return section("Cost", h.Table(h.Class("figures"), header("Role", "Input", "Cache read", "Cache write", "Output", "Cost"),
		g.Map(slices.Sorted(maps.Keys(p.UsageByRole)), func(role string) g.Node {
			u := p.UsageByRole[role]
			return h.Tr(h.Td(line(role)), g.Map([]int{u.Input, u.CacheRead, u.CacheWrite, u.Output}, func(n int) g.Node { return h.Td(g.Textf("%d", n)) }), h.Td(g.Text(price(u))))
		})))
}

func (p *taskPage) transcriptsView() g.Node {
	if len(p.Sessions) == 0 {
		return nil
	}
	const rest = "the journal, which `powermode show` prints"
	room := p.room / len(p.Sessions)
	return section("Transcripts", within(p.room, p.Sessions, rest, func(s *Session) g.Node {
		passages := s.passages()
		limit := min(max(room/len(passages), 500), 20_000)
		return h.Details(h.Class("session"), h.Summary(h.Strong(line(s.ID)), h.Span(h.Class("dim"), line(s.gist()))),
			within(room, passages, rest, func(x passage) g.Node {
				if x.folded {
					return h.Details(h.Class("passage "+x.kind), h.Summary(h.B(line(x.speaker)), line(x.title)), pre("box", x.input, limit), pre("box", x.text, limit))
				}
				return h.Div(h.Class("passage "+x.kind), h.B(line(x.speaker)), line(x.title), pre("said", x.text, limit))
			}))
	}))
}
