package checks

import (
	"bytes"
	"strings"
)

// longestLine is the size of the pieces in which a longer line is handled.
const longestLine = 64 << 10

// lineWriter hands on a stream line by line, each with its line feed. A line is valid only during the call.
type lineWriter struct {
	each    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece := rest[:min(len(rest), longestLine-len(w.partial))]
		end := bytes.IndexByte(piece, '\n')
		if end >= 0 {
			piece = piece[:end+1]
		}
		rest = rest[len(piece):]
		if end >= 0 && len(w.partial) == 0 {
			w.each(piece)
		} else if w.partial = append(w.partial, piece...); end >= 0 || len(w.partial) == longestLine {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.each(w.partial)
		w.partial = w.partial[:0]
	}
}

// ends keeps the start and the end of a text of any length.
type ends struct {
	head, tail []byte
	cut        bool
}

const endSize = messageSize / 2

func (e *ends) add(p []byte) {
	room := min(len(p), endSize-len(e.head))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	if len(e.tail) > 4*endSize {
		e.tail, e.cut = e.tail[:copy(e.tail, e.tail[len(e.tail)-endSize:])], true
	}
}

func (e *ends) String() string {
	if !e.cut {
		return string(e.head) + string(e.tail)
	}
	return string(e.head) + "\n…\n" + string(e.tail)
}

// shorten cuts the middle out of a text that is over limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit*2/3], text[len(text)-limit/3:]
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(tail, '\n'); start < len(tail)/2 {
		tail = tail[start+1:]
	}
	return strings.ToValidUTF8(head+"\n…\n"+tail, "")
}
