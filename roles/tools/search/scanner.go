package search

import (
	"bytes"
	"context"
	"os"
	"path"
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

// scanner searches one file after another. It keeps their folder open, because os.Root would walk down to
// it again for each.
type scanner struct {
	source    Source
	pattern   *Pattern
	automaton *automaton
	result    *Result
	room      int

	root    *os.Root
	dirName string
	dir     *os.File
	buffer  []byte
	// ahead holds where each needle next occurs.
	ahead []int
}

func (s *scanner) close() {
	if s.dir != nil {
		s.dir.Close()
	}
}

func (s *scanner) open(name string) (int, error) {
	dirName, base := path.Split(name)
	if root := s.source(name); s.dir == nil || root != s.root || dirName != s.dirName {
		s.close()
		var err error
		if s.dir, err = root.OpenFile(dirName+".", os.O_RDONLY|unix.O_DIRECTORY, 0); err != nil {
			return 0, err
		}
		s.root, s.dirName = root, dirName
	}
	// With O_NONBLOCK a FIFO reads as empty.
	return unix.Openat(int(s.dir.Fd()), base, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// file passes over what it cannot read, as grep -s does.
func (s *scanner) file(ctx context.Context, name string) {
	fd, err := s.open(name)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if s.buffer == nil {
		s.buffer = make([]byte, bufferSize)
	}
	before, number, held := s.result.Total, 1, 0
	for first := true; ctx.Err() == nil; first = false {
		n, _ := unix.Read(fd, s.buffer[held:])
		held += max(n, 0)
		text := s.buffer[:held]
		if first && !s.pattern.Binary && IsBinary(text) {
			return
		}
		if held < len(s.buffer) { // a regular file reads short only at its end
			s.lines(name, text, number)
			break
		}
		end := bytes.LastIndexByte(text, '\n') + 1
		if end == 0 && held < longestLine {
			s.buffer = slices.Grow(s.buffer, held)[:2*held]
			continue
		}
		if end == 0 {
			end = held
		}
		s.lines(name, text[:end], number)
		number += bytes.Count(text[:end], newline)
		held = copy(s.buffer, text[end:])
	}
	if s.result.Total > before {
		s.result.Files++
	}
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
