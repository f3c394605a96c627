package tools

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"powermode/internal/plain"
)

// screen keeps the end of a terminal's unread output, less its prompts.
type screen struct {
	mu      sync.Mutex
	unread  []byte
	dropped int
	// code is the exit code in the latest prompt, if none has been typed since.
	code string
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = append(s.unread, p...)
	for {
		before, rest, _ := bytes.Cut(s.unread, []byte(promptOpen))
		code, after, whole := bytes.Cut(rest, []byte(promptClose))
		if !whole {
			break
		}
		if _, err := strconv.Atoi(string(code)); err == nil { // `env` prints the prompt's pattern too
			s.code = string(code)
		}
		s.unread = append(s.unread[:len(before)], after...)
	}
	if extra := len(s.unread) - bashOutputLimit; extra > 0 {
		s.dropped, s.unread = s.dropped+extra, append(s.unread[:0], s.unread[extra:]...)
	}
	return len(p), nil
}

// exit returns the last command's exit code if the shell is at its prompt, and else nothing.
func (s *screen) exit() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.code
}

func (s *screen) setExit(code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.code = code
}

func (s *screen) has(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(plain.Text(string(s.unread)), text)
}

func (s *screen) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := strings.TrimRight(plain.Text(string(s.unread)), "\n")
	if s.dropped > 0 {
		text = fmt.Sprintf("[%d earlier bytes are dropped]\n%s", s.dropped, text)
	}
	s.unread, s.dropped = s.unread[:0], 0
	return text
}
