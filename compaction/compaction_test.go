package compaction

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"powermode/internal/session"
)

// conversation puts some messages between the goal and six small steps.
func conversation(old ...session.Message) []session.Message {
	messages := append([]session.Message{session.Say(goal)}, old...)
	for i := range recent {
		messages = append(messages, step(command(fmt.Sprint("echo ", i), "0", "recent")))
	}
	return messages
}

func textOf(messages []session.Message) string {
	var out strings.Builder
	for _, message := range messages {
		for _, part := range message.Parts {
			if out.WriteString(part.Text + "\n"); part.Call != nil {
				out.WriteString(part.Call.Result() + "\n")
			}
		}
	}
	return out.String()
}

func long(word string, bytes int) string { return strings.Repeat(word+" ", bytes/(len(word)+1)) }

func TestLevels(t *testing.T) {
	thinking := step(command("ls", "0", "listing"))
	thinking.Parts = append(thinking.Parts, session.Part{Type: session.Reasoning, Text: long("hmm", 9000)})
	bulk := step(command("cat", "0", long("bulk", 9000)))
	answer := func(text string, err error) Summarizer { return func(string) (string, error) { return text, err } }
	const summary = "Decisions: the parser is at fault, not the lexer."
	working := conversation(step(onPath("read", "a.go", "stale")), step(onPath("read", "a.go", "current")), step(onPath("read", "b.go", "idle")), bulk)
	for name, test := range map[string]struct {
		messages   []session.Message
		options    Options
		levels     []Level
		has, lacks []string
	}{
		"under the target": {messages: conversation(thinking), options: Options{Target: 9000}, has: []string{"hmm"}},
		"a long output keeps 200 and 100 tokens": {
			messages: conversation(step(command("cat", "0", strings.Repeat("a", 600)+strings.Repeat("-", 30_000)+strings.Repeat("z", 300)))),
			levels:   []Level{1}, has: []string{strings.Repeat("a", 600) + "\n[...10000 tokens truncated...]\n" + strings.Repeat("z", 300)},
		},
		"reasoning goes, results stay": {messages: conversation(thinking), levels: []Level{2}, has: []string{"listing"}, lacks: []string{"hmm"}},
		"lookups fold": {
			messages: conversation(
				step(onPath("list", "lib", "names")), step(onPath("read", "lib/a.go", long("aaa", 9000)), onPath("read", "lib/b.go", "bbb")),
				step(emptySearch("Week")), step(onPath("read", "x/old.go", "outdated")), step(onPath("read", "x/pair.go", "stays")), step(onPath("edit", "x/old.go", "Edited")),
			),
			levels: []Level{3}, has: []string{"Read in lib: a.go, b.go\nSearched for Week — no results\nRead x/old.go — superseded", "stays", "Edited"}, lacks: []string{"aaa", "bbb", "outdated"},
		},
		"the model summarises, and the files are ours": {
			messages: conversation(bulk), options: Options{Summarizer: answer(summary, nil), Changed: []string{"a.go", "b.go"}},
			levels: []Level{4}, has: []string{summary + "\n\nFiles changed so far: a.go, b.go"}, lacks: []string{"bulk"},
		},
		"a failed summary":  {messages: conversation(bulk), options: Options{Summarizer: answer(summary, errors.New("cut off"))}, levels: []Level{4}, has: []string{"- bash cat"}, lacks: []string{summary}},
		"an empty summary":  {messages: conversation(bulk), options: Options{Summarizer: answer("Done.", nil)}, levels: []Level{4}, has: []string{"- bash cat"}},
		"a looping summary": {messages: conversation(bulk), options: Options{Summarizer: answer(long("the", 400), nil)}, levels: []Level{4}, has: []string{"- bash cat"}},
		"open errors stay": {
			messages: conversation(
				step(failure("edit", "a.go", long("open", 300))), step(failure("edit", "b.go", long("x", 300)+"mended")), step(onPath("edit", "b.go", "Edited")),
				step(command("make", "2", long("red", 300))), bulk,
			),
			levels: []Level{4}, has: []string{long("open", 300), long("red", 300)}, lacks: []string{"mended"},
		},
		"the file being worked on stays": {
			messages: append(working, step(onPath("edit", "a.go", "Edited"))),
			levels:   []Level{4}, has: []string{"current"}, lacks: []string{"stale", "idle"},
		},
		"recent steps give way before the newest": {
			messages: append(conversation(), bulk, bulk, step(command("cat", "0", long("newest", 3000)))), options: Options{Limit: 3000},
			levels: []Level{4}, has: []string{long("newest", 3000)}, lacks: []string{"bulk"},
		},
		"the newest gives way before the first": {
			messages: []session.Message{session.Say(long("goal", 3000)), bulk}, options: Options{Limit: 2000},
			levels: []Level{5}, has: []string{long("goal", 3000), "bulk", "tokens truncated"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.options.Target = max(test.options.Target, 1500)
			result := Compact(test.messages, test.options)
			text := textOf(result.Messages)
			if !slices.Equal(result.Levels, test.levels) {
				t.Errorf("levels %v, want %v", result.Levels, test.levels)
			}
			for _, want := range slices.Concat(test.has, test.lacks) {
				if has := strings.Contains(text, want); has != slices.Contains(test.has, want) {
					t.Errorf("has %.80q: %t, in\n%.2000s", want, has, text)
				}
			}
		})
	}
}
