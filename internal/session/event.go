package session

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// Event is one line of a journal, and of `--json` output.
type Event struct {
	Time time.Time
	Task string
	// Session is the conversation that the event belongs to, if any.
	Session string
	Data    Payload
}

// Payload is what happened. Each kind is a struct, used by value.
type Payload interface{ EventType() string }

var payloadTypes = map[string]reflect.Type{}

// register lets journals that hold these kinds of payload be read.
func register(payloads ...Payload) {
	for _, payload := range payloads {
		payloadTypes[payload.EventType()] = reflect.TypeOf(payload)
	}
}

type wireEvent[T any] struct {
	Time    time.Time `json:"time"`
	Task    string    `json:"task"`
	Session string    `json:"session,omitempty"`
	Type    string    `json:"type"`
	Data    T         `json:"data"`
}

func (e Event) wire() wireEvent[Payload] {
	return wireEvent[Payload]{e.Time, e.Task, e.Session, e.Data.EventType(), e.Data}
}

// MarshalJSON writes the event as a journal does.
func (e Event) MarshalJSON() ([]byte, error) { return json.Marshal(e.wire()) }

// UnmarshalJSON reads one journal line.
func (e *Event) UnmarshalJSON(line []byte) error {
	var wire wireEvent[json.RawMessage]
	if err := json.Unmarshal(line, &wire); err != nil {
		return err
	}
	kind, known := payloadTypes[wire.Type]
	if !known {
		return fmt.Errorf("unknown event type %q", wire.Type)
	}
	payload := reflect.New(kind)
	if err := json.Unmarshal(wire.Data, payload.Interface()); err != nil {
		return fmt.Errorf("%s event: %w", wire.Type, err)
	}
	*e = Event{wire.Time, wire.Task, wire.Session, payload.Elem().Interface().(Payload)}
	return nil
}
