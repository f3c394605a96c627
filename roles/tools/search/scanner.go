package search

import (
	"bytes"
	"context"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	bufferSize = 256 << 10
	// longestLine is where a line is searched in pieces.
	longestLine = 8 << 20
	// keptOfLine is how much of a matching line is kept.
	keptOfLine = 300
)

// scanner searches one file after another.
type scanner struct {
	opener
	source    Source
	pattern   *Pattern
	automaton *automaton
	result    *Result
	room      int
	// learning means that files go into the source's sieve.
	learning bool

	buffer []byte
	// ahead holds where each needle next occurs.
	ahead []int
}

// file passes over what it cannot read, as grep -s does.
func (s *scanner) file(ctx context.Context, name string) {
	root, sieve := s.source.View, (*Sieve)(nil)
	if s.source.Stable != nil && s.source.Stable(name) {
		root = s.source.Checkout
		known, room := s.source.Sieve.lookup(name)
		if known != nil && !known.admits(s.pattern.needles) {
			return
		}
		if known == nil && room && s.learning {
			sieve = s.source.Sieve
		}
	}
	fd, err := s.open(root, name)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var seen filter
	before := s.result.Total
	whole := s.pieces(ctx, fd, func(text []byte, number int) {
		s.lines(name, text, number)
		if sieve != nil {
			if seen == nil {
				seen = newFilter(len(text))
			}
			seen.add(text)
		}
	})
	if sieve != nil && whole {
		sieve.store(name, seen)
	}
	if s.result.Total > before {
		s.result.Files++
	}
}

// pieces gives a file to visit in runs of whole lines, each with the number of its first, and reports whether
// it got to the end. A binary file counts as empty.
func (s *scanner) pieces(ctx context.Context, fd int, visit func(text []byte, number int)) bool {
	if s.buffer == nil {
		s.buffer = make([]byte, bufferSize)
	}
	number, held := 1, 0
	for first := true; ctx.Err() == nil; first = false {
		n, err := unix.Read(fd, s.buffer[held:])
		held += max(n, 0)
		if first && !s.pattern.Binary && IsBinary(s.buffer[:held]) {
			held = 0
		}
		text := s.buffer[:held]
		if held < len(s.buffer) { // a regular file reads short only at its end
			visit(text, number)
			return err == nil
		}
		end := bytes.LastIndexByte(text, '\n') + 1
		if end == 0 && held < longestLine {
			s.buffer = slices.Grow(s.buffer, held)[:2*held]
			continue
		}
		if end == 0 {
			end = held
		}
		visit(text[:end], number)
		number += bytes.Count(text[:end], newline)
		held = copy(s.buffer, text[end:])
	}
	return false
}

var newline = []byte("\n")

// IsBinary applies git's test to the start of a file.
func IsBinary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), 8000)], 0) >= 0
}

// lines searches text, whose first line has the given number.
func (s *scanner) lines(name string, text []byte, number int) {
	s.ahead = s.ahead[:0]
	for i := range s.pattern.needles {
		s.ahead = append(s.ahead, s.pattern.needles[i].index(text, 0))
	}
	counted := 0
	for from := 0; from < len(text); {
		at := s.candidate(text, from)
		if at == len(text) {
			return
		}
		start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], newline)
		from = start + len(line) + 1
		if len(s.ahead) > 0 && s.automaton.find(line) < 0 {
			continue
		}
		if s.result.Total++; len(s.result.Lines) < s.room {
			number += bytes.Count(text[counted:start], newline)
			counted = start
			s.keep(Line{Path: name, Number: number}, bytes.TrimSuffix(line, []byte("\r")))
		}
	}
}

// candidate returns an offset in the next line that holds a needle or, with no needles, that matches.
// With none it returns len(text).
func (s *scanner) candidate(text []byte, from int) int {
	if len(s.ahead) == 0 {
		if at := s.automaton.find(text[from:]); at >= 0 {
			return from + at
		}
		return len(text)
	}
	for i, at := range s.ahead {
		if at < from {
			s.ahead[i] = s.pattern.needles[i].index(text, from)
		}
	}
	return slices.Min(s.ahead)
}

func (s *scanner) keep(found Line, text []byte) {
	if found.Clipped = len(text) > keptOfLine; found.Clipped {
		if at := s.pattern.regexp.FindIndex(text); at != nil {
			found.Column = max(0, at[0]-keptOfLine/3)
		}
	}
	found.Text = string(text[found.Column:min(len(text), found.Column+keptOfLine)])
	s.result.Lines = append(s.result.Lines, found)
}
