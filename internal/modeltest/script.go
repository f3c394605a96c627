// Package modeltest is a scripted model server for tests.
package modeltest

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"powermode/internal/session"
)

// Reply is one scripted answer: text, or tool calls.
type Reply struct {
	Text  string
	Calls []Call
	// Reasoning is signed, and must come back as the protocol requires.
	Reasoning string
	// Truncated ends the reply as if at the output limit.
	Truncated bool
	// Usage replaces the server's own count.
	Usage *session.Usage
	Fault Fault
}

// Fault is how an answer goes wrong. The zero value is none.
type Fault struct {
	// Status and Header, with Body, replace the answer.
	Status int
	Header map[string]string
	Body   string
	// Break stops the answer: before it starts if Early, and else when all is sent but the events that end it.
	Break Break
	Early bool
}

// Break is a way in which an answer stops.
type Break string

// The breaks.
const (
	// Cut ends the body in good order.
	Cut Break = "cut"
	// Reset drops the connection.
	Reset Break = "reset"
	// Silence sends no more until the client leaves.
	Silence Break = "silence"
	// Overloaded sends the protocol's event for that error.
	Overloaded Break = "overloaded"
)

// Call is a tool call, whose arguments need not be JSON.
type Call struct{ Tool, Arguments string }

// Model chooses the reply to a request. It may be called from several goroutines.
type Model func(Request) Reply

// Script returns the model that a text describes, one reply to a line:
//
//	# a comment
//	explorer: say The bug is in calc.sh:1-3.
//	editor: read {"path": "calc.sh"}
//	  and grep {"pattern": "a second call of the same step"}
//	  and think Reasoning that goes with it.
//	verifier: http 429 {"error": {"message": "an error in place of a reply"}}
//
// Each role takes its own lines in order. With none left, it says "Done."
func Script(text string) (Model, error) {
	queues := map[string][]*Reply{}
	var last *Reply
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		head, rest, _ := strings.Cut(line, " ")
		verb, argument, _ := strings.Cut(rest, " ")
		if role, isRole := strings.CutSuffix(head, ":"); isRole {
			last = &Reply{}
			queues[role] = append(queues[role], last)
		} else if head != "and" || last == nil {
			return nil, fmt.Errorf("bad script line %q", line)
		}
		switch verb {
		case "say":
			last.Text = strings.ReplaceAll(argument, `\n`, "\n")
		case "think":
			last.Reasoning = argument
		case "http":
			status, body, _ := strings.Cut(argument, " ")
			code, err := strconv.Atoi(status)
			if err != nil {
				return nil, fmt.Errorf("bad script line %q: %w", line, err)
			}
			last.Fault = Fault{Status: code, Body: body}
		default:
			last.Calls = append(last.Calls, Call{verb, argument})
		}
	}
	var mu sync.Mutex
	return func(request Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		queue := queues[request.Role]
		if len(queue) == 0 {
			return Reply{Text: "Done."}
		}
		queues[request.Role] = queue[1:]
		return *queue[0]
	}, nil
}
