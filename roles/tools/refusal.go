package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"powermode/internal/session"
)

// doubtKey is the metadata of a call that was refused on a guess. It holds a digest of the change.
const doubtKey = "doubted"

// Doubted is the changes that a session has been refused on a guess, and may have by asking again. It is read from
// the calls' results alone, so a resumed or replayed session has the same.
type Doubted struct{ changes map[string]bool }

// Note takes the calls of a finished step. Until then the model has seen no refusal, so a repeat confirms nothing.
func (d *Doubted) Note(calls []*session.Call) {
	for _, call := range calls {
		if change := call.Metadata[doubtKey]; change != "" {
			if d.changes == nil {
				d.changes = map[string]bool{}
			}
			d.changes[change] = true
		}
	}
}

type doubtedKey struct{}

// In returns a context for the session's calls.
func (d *Doubted) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, doubtedKey{}, d.changes)
}

// refusal says why a revision is not made, if it is not, and gives the metadata for its call.
func (r revision) refusal(
	ctx context.Context, mask func(string) string, doubts []error, advice string,
) (map[string]string, error) {
	if r.losesSecret(mask) {
		return nil, errors.New("*** stands for a secret, which would be lost; " + advice)
	}
	if len(doubts) == 0 {
		return nil, nil
	}
	change := fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.name+"\x00"+mask(r.before)+"\x00"+mask(r.after))))
	if earlier, _ := ctx.Value(doubtedKey{}).(map[string]bool); earlier[change] {
		return nil, nil
	}
	reasons := strings.ReplaceAll(errors.Join(doubts...).Error(), "\n", "; ")
	return map[string]string{doubtKey: change},
		fmt.Errorf("%s. If that is meant, repeat the same call; if not, %s", reasons, advice)
}
