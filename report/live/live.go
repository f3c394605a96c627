// Package live shows a run on a terminal: what has happened scrolls by, above a panel of what is happening now.
//
// It only writes. The terminal is never queried or put in raw mode, so Ctrl-C is an ordinary signal, and a
// killed run leaves nothing to restore.
package live

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/cupwriter"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"powermode/internal/session"
	"powermode/report"
)

// Suits reports whether a person is likely to be watching a file, and to want colour and motion.
func Suits(file *os.File, getenv func(string) string) bool {
	if getenv("NO_COLOR") != "" || getenv("TERM") == "dumb" || getenv("CI") != "" && getenv("CI") != "false" {
		return false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return err == nil && width > 0
}

// View is the live view of one run.
type View struct {
	progress *mpb.Progress
	bar      *mpb.Bar
	log      session.Observer

	mu    sync.Mutex
	panel panel
}

// Start shows a run of some tasks on a terminal, until Close.
func Start(terminal *os.File, tasks int) *View {
	v := &View{panel: panel{total: tasks, started: time.Now()}}
	console := cupwriter.New(fromMargin{terminal}, false)
	console.SetTermFd(int(terminal.Fd()))
	v.progress = mpb.New(mpb.WithConsoleWriter(console), mpb.WithRefreshRate(80*time.Millisecond))
	v.log = report.Progress(v.progress)
	// With a total of 0, the bar stays until it is told to go.
	footer := v.drawing(func(width int) string { return v.panel.footer(width, time.Now()) })
	v.bar, _ = v.progress.Add(0, footer, mpb.BarFillerTrim(), mpb.BarTopExtender(v.rows()...)) // fails only after Wait
	return v
}

// fromMargin starts each frame at the left, wherever the echo of a key such as Ctrl-C has left the cursor.
type fromMargin struct{ io.Writer }

func (w fromMargin) Write(frame []byte) (int, error) {
	n, err := w.Writer.Write(append([]byte("\r"), frame...))
	return max(n-1, 0), err
}

// rows are the lines above the footer, from the bottom up. One that is empty takes no space.
func (v *View) rows() (rows []mpb.BarFiller) {
	for i := mostRows - 1; i >= 0; i-- {
		rows = append(rows, v.drawing(func(width int) string {
			if row := v.panel.row(i, width, time.Now()); row != "" {
				return row + "\n"
			}
			return ""
		}))
	}
	return rows
}

func (v *View) drawing(draw func(width int) string) mpb.BarFiller {
	return mpb.BarFillerFunc(func(w io.Writer, stats decor.Statistics) error {
		v.mu.Lock()
		defer v.mu.Unlock()
		_, err := io.WriteString(w, draw(stats.AvailableWidth-1)) // a full line would wrap
		return err
	})
}

// Observe is a session.Observer.
func (v *View) Observe(event session.Event) {
	v.mu.Lock()
	v.panel.add(event)
	v.mu.Unlock()
	v.log(event)
}

// Close takes the panel away, and leaves what scrolled by.
func (v *View) Close() {
	v.bar.Abort(true)
	v.progress.Wait()
}
