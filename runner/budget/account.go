package budget

import (
	"context"
	"slices"

	"powermode/internal/session"
)

// Sizes of a reply, in tokens.
const (
	// leastReply is the shortest that is worth its prompt.
	leastReply = 250
	// ampleReply is enough for nearly every step. An attempt waits for others rather than accept less.
	ampleReply = 16_000
)

// rounding is far below any price, and above the error of a sum of them.
const rounding = 1e-9

// account is one limit, in dollars or tokens. An attempt is sent only if spent and held, with its own worst case,
// stay within the limit.
type account struct {
	limit, spent, held float64
	// refused means that an attempt has not fitted, even alone.
	refused bool
	// format words spent and limit, and setting is what raises the limit.
	format, setting string
}

func (a *account) stop(why string) error {
	return session.Stopf(session.Budget, a.format+"%s (%s)", a.spent, a.limit, why, a.setting)
}

func (a *account) exhausted() error {
	switch {
	case a.spent+rounding >= a.limit:
		return a.stop("")
	case a.refused:
		return a.stop(", and another call could take more than is left")
	}
	return nil
}

// claim is the most that an attempt could take from an account, for a reply of so many tokens.
type claim struct {
	*account
	worst func(reply int) float64
}

func (c claim) fitsAlone(reply int) bool { return c.spent+c.worst(reply) <= c.limit+rounding }

// fitsNow leaves as much again for others, where the reply can spare it.
func (c claim) fitsNow(reply int) bool {
	amount := c.worst(reply)
	if reply > ampleReply {
		amount *= 2
	}
	return c.spent+c.held+amount <= c.limit+rounding
}

// hold is what an attempt under way has been granted.
type hold struct {
	reply   int
	amounts map[*account]float64
	// scarce is the account, if any, that has too little left for an ample reply.
	scarce *account
}

// reserve holds the claims of the longest reply, up to wanted, that fits.
func (r *Run) reserve(ctx context.Context, wanted int, claims func() []claim) (*hold, error) {
	for {
		r.mu.Lock()
		granted, err := tryHold(wanted, claims())
		settled := r.settled
		r.mu.Unlock()
		if granted != nil || err != nil {
			return granted, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryHold returns neither a hold nor an error if attempts under way must end first. A limit falls by halves, and so
// seldom, because Claude's budget for thinking follows it and is part of what is cached.
func tryHold(wanted int, claims []claim) (*hold, error) {
	h := &hold{reply: wanted, amounts: map[*account]float64{}}
	for {
		short := slices.IndexFunc(claims, func(c claim) bool { return !c.fitsAlone(h.reply) })
		switch {
		case !slices.ContainsFunc(claims, func(c claim) bool { return !c.fitsNow(h.reply) }):
			for _, c := range claims {
				h.amounts[c.account] = c.worst(h.reply)
				c.held += h.amounts[c.account]
			}
			return h, nil
		case h.reply > ampleReply:
			h.reply = max(h.reply/2, ampleReply)
		case short < 0:
			return nil, nil
		case h.reply > leastReply:
			h.reply, h.scarce = max(h.reply/2, leastReply), claims[short].account
		default:
			claims[short].refused = true
			return nil, claims[short].exhausted()
		}
	}
}

func (r *Run) release(h *hold) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for account, amount := range h.amounts {
		account.held -= amount
	}
	close(r.settled)
	r.settled = make(chan struct{})
}
