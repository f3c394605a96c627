package session

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"powermode/internal/secrets"
)

// Format is the version of the journals that this build writes.
const Format = 1

// JournalName is the journal's file name in a task's folder.
const JournalName = "journal.jsonl"

// Observer is told of each event after it is recorded, one at a time for each journal.
type Observer func(Event)

// Journal is the append-only record of one task. It is safe for concurrent use.
type Journal struct {
	task    string
	secrets *secrets.Set
	observe Observer

	mu    sync.Mutex
	file  *os.File
	line  bytes.Buffer
	err   error
	known Known
}

// CreateJournal starts the journal of a task in the folder dir.
func CreateJournal(dir, task string, secrets *secrets.Set, observe Observer) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, JournalName), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{task: task, secrets: secrets, observe: observe, file: file}, nil
}

// Record appends an event of the given session, or of the task when session is empty.
// After a failed write nothing more is written, so that only the last line can be torn; see Err.
func (j *Journal) Record(session string, data Payload) {
	j.mu.Lock()
	defer j.mu.Unlock()
	event := Event{time.Now().UTC(), j.task, session, data}
	err := j.encode(&event)
	if j.known.take(event) {
		return
	}
	if err == nil && j.err == nil {
		_, err = j.file.Write(j.line.Bytes())
	}
	j.err = cmp.Or(j.err, err)
	j.observe(event)
}

// encode puts an event in j.line. Masking here, in the event too, covers all that derives from the journal.
func (j *Journal) encode(event *Event) error {
	j.line.Reset()
	encoder := json.NewEncoder(&j.line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event.wire()); err != nil {
		return err
	}
	line := j.line.String()
	if !j.secrets.In(line) {
		return nil
	}
	j.line.Reset()
	j.line.WriteString(j.secrets.MaskJSON(line))
	return event.UnmarshalJSON(j.line.Bytes())
}

// Announce tells observers of something too fleeting to record.
func (j *Journal) Announce(session string, data Payload) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observe(Event{time.Now().UTC(), j.task, session, data})
}

// Notef records a Note.
func (j *Journal) Notef(format string, args ...any) {
	j.Record("", Note{Text: fmt.Sprintf(format, args...)})
}

// Err returns the first failure to write. Work that could not be recorded must not be paid for.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return Stopf(Environment, "cannot write the journal: %w", j.err)
	}
	return nil
}

// Close ends the journal.
func (j *Journal) Close() error { return errors.Join(j.Err(), j.file.Close()) }

// ErrDamaged is in the error for a whole line of a journal that is no event.
var ErrDamaged = errors.New("the journal is damaged")

// ReadJournal yields the events of the journal in the folder dir. A torn last line is left out.
func ReadJournal(dir string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		file, err := os.Open(filepath.Join(dir, JournalName))
		if err != nil {
			yield(Event{}, err)
			return
		}
		defer file.Close()
		reader := bufio.NewReader(file)
		for number := 1; ; number++ {
			event, err := readEvent(reader)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Event{}, fmt.Errorf("%s:%d: %w", file.Name(), number, err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}

func readEvent(reader *bufio.Reader) (event Event, err error) {
	line, err := reader.ReadBytes('\n')
	if err != nil {
		return event, err
	}
	if err := event.UnmarshalJSON(line); err != nil {
		return event, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if started, ok := event.Data.(TaskStarted); ok && started.Format > Format {
		return event, fmt.Errorf("journal format %d needs a newer powermode; this one reads up to %d", started.Format, Format)
	}
	return event, nil
}
