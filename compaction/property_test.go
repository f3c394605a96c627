package compaction

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"powermode/internal/session"
)

var summarizers = []Summarizer{
	nil,
	func(string) (string, error) { return "Goal: week dates. Decisions: the parser is at fault.", nil },
	func(string) (string, error) { return "", errors.New("overloaded") },
	func(question string) (string, error) { return question, nil },
}

func randomCase(seed uint64) ([]session.Message, Options) {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	messages, turn := g.history(g.IntN(60))
	o := Options{Target: 2000 + g.IntN(60_000>>g.IntN(4)), Scale: Scale(2 + 2*g.Float64()), Pinned: []string{turn}, Summarizer: summarizers[g.IntN(len(summarizers))]}
	if o.Changed = Changed(nil, messages); g.IntN(3) > 0 {
		o.Limit = o.Target * 5 / 3
	}
	return messages, o
}

func TestProperties(t *testing.T) {
	used := map[Level]int{}
	for seed := range uint64(300) {
		messages, o := randomCase(seed)
		result := Compact(messages, o)
		for _, level := range result.Levels {
			used[level]++
		}
		if err := errors.Join(checkSize(result, o), checkPairs(messages, result), checkKept(messages, result, o)); err != nil {
			t.Fatalf("seed %d, levels %v: %v", seed, result.Levels, err)
		}
		if again := Compact(result.Messages, o); again.Levels != nil {
			t.Fatalf("seed %d: after levels %v, compacting again applied %v", seed, result.Levels, again.Levels)
		}
		if fresh, _ := randomCase(seed); !reflect.DeepEqual(messages, fresh) || !reflect.DeepEqual(Compact(fresh, o), result) {
			t.Fatalf("seed %d: the input was modified, or the result is not repeatable", seed)
		}
	}
	for level := TruncateOutputs; level <= CutToFit; level++ {
		if used[level] < 20 {
			t.Errorf("level %d was tried only %d times", level, used[level])
		}
	}
}

func checkSize(result Result, o Options) error {
	size := o.Scale.Tokens(Size(result.Messages))
	if o.Limit > 0 && size > o.Limit {
		return fmt.Errorf("%d tokens is over the limit of %d", size, o.Limit)
	}
	if loose := o.protect(result.Messages).loose().size(); size > o.Target && loose > o.summarySize() {
		return fmt.Errorf("%d tokens is over the target of %d, and %d bytes could still go", size, o.Target, loose)
	}
	return nil
}

// checkPairs wants the calls that remain in their order, each with its result, in messages that a provider takes.
func checkPairs(before []session.Message, result Result) error {
	var originals []*session.Call
	for _, message := range before {
		originals = append(originals, message.Calls()...)
	}
	for i, message := range result.Messages {
		if len(message.Parts) == 0 || !utf8.ValidString(message.Text()) {
			return fmt.Errorf("message %d is empty or not text", i)
		}
		if last := i == len(result.Messages)-1; !last && message.Role == session.Assistant && len(message.Calls()) == 0 && result.Messages[i+1].Role == session.Assistant {
			return fmt.Errorf("nothing answers message %d", i)
		}
		for _, call := range message.Calls() {
			at := slices.IndexFunc(originals, func(c *session.Call) bool { return c.ID == call.ID })
			if at < 0 || call.Status != originals[at].Status || call.Result() == "" && originals[at].Result() != "" {
				return fmt.Errorf("%s is out of order, or has lost its result", call.ID)
			}
			if originals = originals[at+1:]; !json.Valid([]byte(call.Input)) || !utf8.ValidString(call.Result()) {
				return fmt.Errorf("%s is malformed", call.ID)
			}
		}
	}
	return nil
}

func checkKept(before []session.Message, result Result, o Options) error {
	after := result.Messages
	if !strings.HasPrefix(after[0].Text(), goal) {
		return errors.New("the goal is gone")
	}
	if slices.Contains(result.Levels, CutToFit) {
		return nil
	}
	if tail := min(recent, len(before)); o.Limit == 0 && !reflect.DeepEqual(before[len(before)-tail:], after[len(after)-tail:]) {
		return errors.New("the last messages changed")
	}
	if !slices.ContainsFunc(after, func(m session.Message) bool { return m.Text() == o.Pinned[0] }) {
		return errors.New("the latest check failure is gone")
	}
	for i, e := range o.protect(before) {
		if e.kept && !slices.ContainsFunc(after, func(m session.Message) bool { return reflect.DeepEqual(m, e.Message) }) {
			return fmt.Errorf("kept message %d changed", i)
		}
	}
	return nil
}

// BenchmarkCompact takes all four levels. Its MB/s, and its B/op for each token, should not change with the size.
func BenchmarkCompact(b *testing.B) {
	for _, tokens := range []int{200_000, 600_000, 2_000_000} {
		g := generator{Rand: rand.New(rand.NewPCG(1, 1))}
		o := Options{Target: 10_000, Limit: 100_000, Summarizer: summarizers[1]}
		block, _ := g.history(400)
		block = slices.DeleteFunc(block, func(m session.Message) bool { return len(m.Parts) > 4 })
		for o.Scale.Tokens(Size(block)) > 200_000 {
			block = block[:len(block)-1]
		}
		var messages []session.Message
		for _, message := range slices.Repeat(block, tokens/200_000) {
			messages = append(messages, rewritten(message, func(*session.Part) {}))
		}
		b.Run(fmt.Sprint(tokens, "tokens"), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(Size(messages)))
			for b.Loop() {
				if result := Compact(messages, o); !slices.Contains(result.Levels, Summarise) {
					b.Fatalf("only levels %v ran", result.Levels)
				}
			}
		})
	}
}
