// Package modeltest is a scripted model server for tests.
package modeltest

import (
	"fmt"
	"strings"
	"sync"
)

// Reply is one scripted answer: text, or tool calls.
type Reply struct {
	Text  string
	Calls []Call
}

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
		if verb == "say" {
			last.Text = strings.ReplaceAll(argument, `\n`, "\n")
		} else {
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
