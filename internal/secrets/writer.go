package secrets

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// Writer masks secrets in a stream, even one that arrives split between writes. Closing it closes w.
func (s *Set) Writer(w io.WriteCloser) io.WriteCloser {
	if len(s.secrets) == 0 {
		return w
	}
	return &maskWriter{set: s, to: w}
}

type maskWriter struct {
	set  *Set
	to   io.WriteCloser
	held string // the end of the stream, which may be the start of a secret
}

func (m *maskWriter) Write(p []byte) (int, error) {
	text := m.held + string(p)
	cut, matches := m.set.unfinished(text), m.set.matches(text)
	for _, match := range slices.Backward(matches) {
		if match.from < cut && cut < match.to {
			cut = match.from
		}
	}
	m.held = text[cut:]
	_, err := io.WriteString(m.to, replace(text[:cut], slices.DeleteFunc(matches, func(m match) bool { return m.to > cut })))
	return len(p), err
}

func (m *maskWriter) Close() error {
	_, err := io.WriteString(m.to, m.set.Mask(m.held))
	return errors.Join(err, m.to.Close())
}

// unfinished returns where the longest end of text starts that more text could turn into a secret.
func (s *Set) unfinished(text string) int {
	first := len(text)
	for _, known := range s.secrets {
		for _, form := range known.forms {
			for at := max(0, len(text)-len(form.text)+1); at < first; at++ {
				if text[at] == form.text[0] && strings.HasPrefix(form.text, text[at:]) {
					first = at
				}
			}
		}
	}
	return first
}
