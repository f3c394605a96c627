package compaction

import (
	"cmp"
	"fmt"
	"math"
	"sort"
	"unicode/utf8"

	"powermode/internal/session"
)

// What a message and a call cost beyond their texts, in bytes.
const messageFrame, callFrame = 16, 64

// Scale is a model's bytes per token. No tokenizer is right for every model, so sizes are taken in bytes,
// and the scale is learnt from what the provider reports. The zero value is a cautious guess.
type Scale float64

// Measured returns the scale of a request whose size in tokens is known. It is bounded, because some
// servers count only the part of a prompt that they kept.
func Measured(bytes, tokens int) Scale {
	return min(max(Scale(bytes)/Scale(max(tokens, 1)), 1), 5)
}

func (s Scale) value() float64 { return float64(cmp.Or(s, 3)) }

// Tokens converts bytes, rounding up.
func (s Scale) Tokens(bytes int) int { return int(math.Ceil(float64(bytes) / s.value())) }

// Bytes converts tokens, rounding down.
func (s Scale) Bytes(tokens int) int { return int(float64(tokens) * s.value()) }

// Size is how many bytes of a request the messages take.
func Size(messages []session.Message) (bytes int) {
	for _, message := range messages {
		bytes += sizeOf(message)
	}
	return bytes
}

func (h history) size() (bytes int) {
	for _, e := range h {
		bytes += sizeOf(e.Message)
	}
	return bytes
}

func sizeOf(message session.Message) int {
	bytes := messageFrame
	for _, part := range message.Parts {
		if part.Type == session.Reasoning {
			bytes += max(len(part.Text), len(part.Echo)) // an echo is the same thoughts, sealed
		} else if call := part.Call; call != nil {
			bytes += callFrame + len(call.Input) + len(*resultOf(call))
		} else {
			bytes += len(part.Text)
		}
	}
	return bytes
}

// A mark stands for what was cut. markSize is room enough for any.
const markStart, markSize = "[...", 48

func (s Scale) mark(bytes int) string {
	return fmt.Sprintf(markStart+"%d tokens truncated...]", s.Tokens(bytes))
}

// elide keeps up to head bytes of a text's start and tail of its end, in whole characters.
func (s Scale) elide(text string, head, tail int) string {
	end := len(text) - tail
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:head] + "\n" + s.mark(end-head) + "\n" + text[end:]
}

// cut takes the middle out of a text that is longer than size, or than markSize if that is more.
func (s Scale) cut(text string, size int) string {
	if len(text) <= max(size, markSize) {
		return text
	}
	room := max(size-markSize, 0)
	return s.elide(text, room-room/3, room/3)
}

// fairShare is the greatest length to which the longest of some texts can be cut so that all fit in room.
func fairShare(lengths []int, room int) int {
	return sort.Search(max(room, 0), func(share int) bool {
		total := 0
		for _, length := range lengths {
			total += min(length, share+1)
		}
		return total > room
	})
}
