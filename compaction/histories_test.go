package compaction

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"powermode/internal/session"
)

const goal = "## Goal\nAccept ISO week dates."

func step(calls ...*session.Call) session.Message {
	message := session.Message{Role: session.Assistant}
	for _, call := range calls {
		message.Parts = append(message.Parts, session.Part{Type: session.Tool, Call: call})
	}
	return message
}

func onPath(tool, name, output string) *session.Call {
	return &session.Call{
		Tool: tool, Input: fmt.Sprintf(`{"path":%q}`, name), Status: session.CallCompleted,
		Output: output, Title: name, Metadata: map[string]string{"path": name},
	}
}

func command(text, exit, output string) *session.Call {
	return &session.Call{Tool: "bash", Input: "{}", Status: session.CallCompleted, Output: output, Title: text, Metadata: map[string]string{"exit": exit}}
}

func emptySearch(pattern string) *session.Call {
	return &session.Call{Tool: "grep", Input: "{}", Status: session.CallCompleted, Output: "No matches.", Title: pattern, Metadata: map[string]string{"matches": "0"}}
}

func failure(tool, name, why string) *session.Call {
	return &session.Call{Tool: tool, Input: "{}", Status: session.CallError, Error: why, Title: name}
}

// generator makes histories like a model's, with every call's ID unique.
type generator struct {
	*rand.Rand
	serial int
}

var filler = strings.Repeat("größe 日本語 func main() {}\n", 3000)

func (g *generator) text(most int) string {
	return strings.ToValidUTF8(filler[:1+g.IntN(1+most>>g.IntN(8))], "")
}

func (g *generator) call() (call *session.Call) {
	name := fmt.Sprintf("dir%d/file%d.go", g.IntN(2), g.IntN(12))
	switch g.IntN(12) {
	case 0:
		call = emptySearch(g.text(40))
	case 1:
		call = command(fmt.Sprint("make ", g.IntN(3)), fmt.Sprint(g.IntN(2)), g.text(60_000))
	case 2:
		call = failure([]string{"edit", "read"}[g.IntN(2)], name, g.text(2000))
	case 3:
		call = onPath("write", name, "Wrote it.")
		call.Input = fmt.Sprintf(`{"content":%q}`, g.text(30_000))
	case 4:
		call = onPath("list", name[:4], g.text(2000))
	default:
		call = onPath("read", name, g.text(60_000))
	}
	g.serial++
	call.ID = fmt.Sprint("call_", g.serial)
	return call
}

// history returns some steps, and the text of the user message that opened the last turn.
func (g *generator) history(steps int) (messages []session.Message, turn string) {
	turn = goal + g.text(40_000)
	messages = append(messages, session.Say(turn))
	for range steps {
		message := session.Message{Role: session.Assistant}
		for _, kind := range []session.PartType{session.Reasoning, session.Text} {
			if g.IntN(3) == 0 {
				message.Parts = append(message.Parts, session.Part{Type: kind, Text: g.text(8000)})
			}
		}
		if g.IntN(12) == 0 {
			g.serial++
			turn = fmt.Sprint("## The checks fail ", g.serial, g.text(12_000))
			message.Parts = append(message.Parts, session.Part{Type: session.Text, Text: "Done."})
			messages = append(messages, message, session.Say(turn))
			continue
		}
		for range 1 + g.IntN(1+40>>g.IntN(30)) {
			message.Parts = append(message.Parts, session.Part{Type: session.Tool, Call: g.call()})
		}
		messages = append(messages, message)
	}
	return messages, turn
}
