package checks

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"powermode/internal/plain"
	"powermode/internal/secrets"
)

// LogPrefix, before a log's name, is the path by which a model reads or searches it.
const LogPrefix = "log:"

const excerptSize = 4000

// Logs is the folder that holds the output of a task's commands. It is safe for concurrent use.
type Logs struct {
	Dir     string
	Secrets *secrets.Set

	serial atomic.Int32
}

// Log is a log being written. Secrets are masked on the way in.
type Log struct {
	Name string
	io.WriteCloser
}

// Create starts a log.
func (l *Logs) Create(label string) (*Log, error) {
	if err := os.MkdirAll(l.Dir, 0o777); err != nil {
		return nil, err
	}
	for {
		name := fmt.Sprintf("%d-%s.log", l.serial.Add(1), label)
		file, err := os.OpenFile(filepath.Join(l.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return &Log{name, l.Secrets.Writer(file)}, nil
	}
}

// Save keeps a text as a log, and returns the log's name.
func (l *Logs) Save(label string, text []byte) (string, error) {
	log, err := l.Create(label)
	if err != nil {
		return "", err
	}
	_, err = log.Write(text)
	return log.Name, errors.Join(err, log.Close())
}

// Excerpt returns a log as plain text: all of it or, if it is over limit bytes, the parts that matter
// most and how to get the rest.
func (l *Logs) Excerpt(name string, limit int) (string, error) {
	file, err := os.Open(filepath.Join(l.Dir, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	tail := make([]byte, min(size, int64(limit)))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return "", err
	}
	if size > int64(limit) {
		return fmt.Sprintf("[the end of %d bytes; grep or read path %q for the rest]\n%s", size, LogPrefix+name, plain.Text(string(tail))), nil
	}
	return plain.Text(string(tail)), nil
}
