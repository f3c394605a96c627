package report

import (
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// mark is something that took time, from and to the task's seconds.
type mark struct {
	// lane is a session's id, or "checks". kind is a class in page.css.
	lane, kind, label string
	from, to          float64
}

// checkMarks lays out checks that ran one after another until end.
func checkMarks(checks []session.Check, end float64) (marks []mark) {
	for _, check := range slices.Backward(checks) {
		marks = append(marks, mark{"checks", tone(check.Green()), check.Command + ": " + checkResult(check), end - check.Seconds, end})
		end -= check.Seconds
	}
	return marks
}

// callMark places a call that was recorded at the time now, which is the task's second at.
func callMark(lane string, call session.Call, now time.Time, at float64) mark {
	kind := "tool"
	if call.Status == session.CallError {
		kind = "bad"
	}
	return mark{lane, kind, call.Tool + " " + call.Title, at - now.Sub(call.Time.Start).Seconds(), at - now.Sub(call.Time.End).Seconds()}
}

func (p *taskPage) timelineView() g.Node {
	if len(p.timeline) == 0 || p.Seconds <= 0 {
		return nil
	}
	const markSize = 150
	stride := 1 + len(p.timeline)*markSize/(p.room/4) // with more marks than room, a sample keeps the shape
	percent := func(at float64) float64 { return 100 * min(max(at/p.Seconds, 0), 1) }
	var names []string
	lanes := map[string]g.Group{}
	for i := 0; i < len(p.timeline); i += stride {
		m := p.timeline[i]
		if lanes[m.lane] == nil {
			names = append(names, m.lane)
		}
		lanes[m.lane] = append(lanes[m.lane], h.I(h.Class(m.kind),
			h.Style(fmt.Sprintf("left:%.2f%%;width:%.2f%%", percent(m.from), max(percent(m.to)-percent(m.from), 0))),
			h.Title(fmt.Sprintf("%s (%s)", plain.Line(m.label, 80), duration(m.to-m.from)))))
	}
	key := func(kind, text string) g.Node { return h.Span(h.I(h.Class(kind)), g.Text(text)) }
	return section("Timeline", h.Div(h.Class("timeline"),
		g.Map(names, func(name string) g.Node { return g.Group{h.Span(line(name)), h.Div(h.Class("lane"), lanes[name])} }),
		h.Span(), h.Div(h.Class("axis"), h.Span(g.Text("0")),
			h.Span(h.Class("key"), key("model", "model"), key("tool", "tool"), key("good", "passed"), key("bad", "failed")),
			h.Span(g.Text(duration(p.Seconds))))))
}

func duration(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
