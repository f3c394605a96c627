package provider

import (
	"cmp"
	"context"
	"math/bits"
	"net/http"
)

// Limits for a reply, in tokens.
const (
	usualOutput    = 64_000
	unlistedOutput = 32_000
	// leastOutput is as far as refusals can bring a limit down.
	leastOutput = 1024
)

// outputLimit is the limit that the next attempt sends, in any protocol, once the caller has reserved it.
func (c *call) outputLimit(ctx context.Context) (int, error) {
	limit := cmp.Or(c.override.MaxOutput, min(c.listed.MaxOutput, usualOutput), unlistedOutput)
	for _, bound := range []int{c.mostOutput, c.roomLeft, c.room()} {
		if bound > 0 {
			limit = min(limit, bound)
		}
	}
	if c.Reserve == nil {
		return limit, nil
	}
	return c.Reserve(ctx, limit)
}

// room is what a reply may take of the window, or 0 if that is not known. Most hosts refuse a limit that does not
// fit beside the prompt, whose size is only a guess. It falls by halves, and so seldom, because Claude's budget
// for thinking follows it and is part of what is cached.
func (c *call) room() int {
	window := c.window()
	free := uint(max(0, window-c.promptGuess()))
	return max(1<<bits.Len(free)/4, leastRoom(window))
}

// leastRoom is within what compaction keeps free of a window.
func leastRoom(window int) int { return min(window/8, 16_000) }

// promptGuess is the tokens of the request, erring on the high side.
func (c *call) promptGuess() int { return c.Bytes() / 3 }

// lowerOutputLimit halves the limit if a refusal may be due to that, and not to the prompt.
func (c *call) lowerOutputLimit(failure *fault, said string) bool {
	if c.limit <= leastOutput {
		return false
	}
	lower := max(c.limit/2, leastOutput)
	named := mentions(said, "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens")
	switch {
	case failure.kind == fatal && named && failure.status >= http.StatusBadRequest:
		c.mostOutput = lower
	case failure.kind != overflow || !named && !mentions(said, "completion", "output", "requested"):
		return false
	case failure.window == 0 && c.limit > c.promptGuess(),
		failure.window > c.promptGuess() && c.limit > leastRoom(failure.window):
		c.roomLeft = lower
	default:
		return false
	}
	return true
}
