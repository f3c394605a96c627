package report

import (
	_ "embed"
	"errors"
	"io"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"powermode/internal/plain"
)

//go:embed page.css
var stylesheet string

// The page has no script, and its policy lets it load nothing, so text that escaped could still do nothing.
const pageStart = `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
`

// The tasks share pageRoom, in bytes, so that a browser can open the page of any batch.
const pageRoom, leastTaskRoom = 8 << 20, 4 << 10

// page writes report.html.
type page struct {
	w     io.Writer
	tasks int
}

func (r *Report) startPage(w io.Writer) (document, error) {
	title, note := r.Tally(), r.Tally()+" · "+Spending(r.Usage)
	if len(r.Tasks) == 1 && len(r.Missing) == 0 {
		t := r.Tasks[0]
		title, note = t.ID+": "+string(t.Status), t.Started.UTC().Format("2 January 2006, 15:04 MST")
	}
	return page{w, len(r.Tasks)}, g.Group{
		g.Raw(pageStart), h.TitleEl(line(title + " · powermode")), h.StyleEl(g.Raw(stylesheet)), g.Raw("</head><body>\n"),
		h.Header(h.H1(g.Text("powermode")), h.Span(line(note))), g.Raw("<main>\n"), g.Map(r.Missing, warning),
	}.Render(w)
}

func (p page) add(t *Task) error {
	view := taskPage{Task: t, room: max(pageRoom/p.tasks, leastTaskRoom)}
	return errors.Join(view.view(p.tasks == 1).Render(p.w), put(p.w, "\n"))
}

func (p page) end() error { return put(p.w, "</main></body></html>\n") }

func warning(text string) g.Node { return h.P(h.Class("bad"), g.Text(plain.Line(text, 1000))) }

func line(text string) g.Node { return g.Text(plain.Line(text, 300)) }

func pre(class, text string, limit int) g.Node {
	if text = strings.Trim(plain.Text(plain.Clip(text, limit)), "\n"); text == "" {
		return nil
	}
	return h.Pre(h.Class(class), g.Text(text))
}

func section(heading string, content ...g.Node) g.Node {
	return h.Section(h.H2(g.Text(heading)), g.Group(content))
}

// tone is a class in page.css.
func tone(good bool) string {
	if good {
		return "good"
	}
	return "bad"
}

func remark(text string) g.Node { return h.P(h.Class("dim"), g.Text(text)) }

// within renders items until they have used up some room, and then says where the rest are.
func within[T any](room int, items []T, rest string, render func(T) g.Node) g.Node {
	var out strings.Builder
	for _, item := range items {
		if out.Len() > room {
			return g.Group{g.Raw(out.String()), remark("The rest is in " + rest + ".")}
		}
		_ = g.Group{render(item)}.Render(&out) // a Builder takes every write
	}
	return g.Raw(out.String())
}
