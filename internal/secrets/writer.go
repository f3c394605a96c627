package secrets

import (
	"bytes"
	"errors"
	"io"
)

// Writer masks secrets in a stream, even one that arrives split between writes. Closing it closes w.
func (s *Set) Writer(w io.WriteCloser) io.WriteCloser {
	if len(s.values) == 0 {
		return w
	}
	return &maskWriter{set: s, to: w}
}

type maskWriter struct {
	set  *Set
	to   io.WriteCloser
	held []byte // the end of the stream, which may be the start of a secret
}

func (m *maskWriter) Write(p []byte) (int, error) {
	m.held = append(m.held, p...)
	for _, value := range m.set.values {
		if bytes.Contains(m.held, []byte(value)) {
			m.held = bytes.ReplaceAll(m.held, []byte(value), []byte(mask))
		}
	}
	safe := max(0, len(m.held)-len(m.set.values[0])+1)
	_, err := m.to.Write(m.held[:safe])
	m.held = append(m.held[:0], m.held[safe:]...)
	return len(p), err
}

func (m *maskWriter) Close() error {
	_, err := m.to.Write(m.held)
	return errors.Join(err, m.to.Close())
}
