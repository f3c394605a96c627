package compaction

import (
	"path"
	"slices"
	"strings"

	"powermode/internal/session"
)

// recent is how many of the last messages are kept.
const recent = 6

// claim is how strongly a message is kept. When the window is too small for all, the weakest give way.
// Zero is no claim.
type claim int

const (
	// context is a recent message, or one about a file being worked on.
	context claim = iota + 1
	// unresolved holds an error that nothing has answered since.
	unresolved
	// essential is the first message, a pinned one, or the newest step.
	essential
)

// protect marks as many messages as kept as leave a quarter of the limit free. With less room than that,
// every step would compact again.
func (o Options) protect(messages []session.Message) history {
	claims, h := o.claims(messages), make(history, len(messages))
	room := o.Scale.Bytes(max(o.Target, o.Limit-o.Limit/4))
	for least := context; least <= essential; least++ {
		for i, message := range messages {
			h[i] = entry{message, claims[i] >= least}
		}
		if o.Limit == 0 || h.size()-max(h.loose().size()-o.summarySize(), 0) <= room {
			break
		}
	}
	return h
}

func (o Options) claims(messages []session.Message) []claim {
	claims := make([]claim, len(messages))
	tail := max(len(messages)-recent, 0)
	files, errors, pinned, newest := workingFiles(messages[tail:]), openErrors{}, slices.Clone(o.Pinned), true
	for i, message := range slices.Backward(messages) {
		if i >= tail {
			claims[i] = context
		}
		calls := message.Calls()
		for _, call := range slices.Backward(calls) {
			if files.needs(call) {
				claims[i] = max(claims[i], context)
			}
			if errors.has(call) {
				claims[i] = unresolved
			}
		}
		if message.Role == session.User {
			head, _, wasCut := strings.Cut(message.Text(), "\n"+markStart)
			if at := slices.IndexFunc(pinned, func(text string) bool { return text == head || wasCut && strings.HasPrefix(text, head) }); at >= 0 {
				claims[i], pinned = essential, slices.Delete(pinned, at, at+1) // the same failure may come many times
			}
		}
		// A step of so many calls that they would not fit even when cut can only be summarised.
		fits := o.Limit == 0 || len(calls)*(callFrame+2*markSize) <= o.Scale.Bytes(o.Limit)/8
		if i == 0 || newest && fits && !isNote(message) {
			claims[i] = essential
		}
		newest = newest && message.Role == session.User && !isNote(message)
	}
	return claims
}

// fileUse is a file, and whether it was read or changed.
type fileUse struct {
	path string
	kind kind
}

// wanted holds the uses that are still looked for.
type wanted map[fileUse]bool

// workingFiles wants the latest read and the latest change of each file that the messages are about.
func workingFiles(messages []session.Message) wanted {
	w := wanted{}
	for _, message := range messages {
		for _, call := range message.Calls() {
			if name := pathOf(call); name != "" {
				w[fileUse{name, reads}], w[fileUse{name, changes}] = true, true
			}
		}
	}
	return w
}

// needs is asked of each call, newest first.
func (w wanted) needs(call *session.Call) bool {
	use := fileUse{pathOf(call), kindOf(call)}
	needed := w[use]
	delete(w, use)
	return needed
}

// openErrors holds what later calls have tried.
type openErrors map[[2]string]bool

// has is asked of each call, newest first. A failed change is open until that file is changed again, a
// failed command until it is run again or another fails, and any other call until its tool is used again.
func (tried openErrors) has(call *session.Call) bool {
	attempt, failedRun := [2]string{call.Tool}, [2]string{"", "a command failed"}
	switch kindOf(call) {
	case changes:
		attempt = [2]string{"change", path.Clean(call.Title)}
	case runs:
		attempt[1] = call.Title
	default:
	}
	open := failed(call) && !tried[attempt]
	tried[attempt] = true
	if kindOf(call) == runs && failed(call) {
		open, tried[failedRun] = open && !tried[failedRun], true
	}
	return open
}
