package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"powermode/internal/environ"
	"powermode/internal/session"
	"powermode/sandbox/credentials"
)

// veiled is a workspace that shows stand-ins for files of settings.
type veiled interface {
	Workspace
	// standIn returns the path at which a view can rewrite a file's stand-in, or "" if it cannot.
	standIn(config credentials.Config) string
}

// lender gives a view that fetches dependencies the logins for registries that the operator allows it:
// references to variables that only this view has and, once, with SetupCredentials, the real files.
type lender struct {
	veiled
	options Options
	veil    *veil
	lent    atomic.Bool
}

func (l *lender) Open(ctx context.Context, access Access) (View, error) {
	view, err := l.veiled.Open(ctx, access)
	if err != nil || !access.Network {
		return view, err
	}
	whole := l.options.SetupCredentials && !l.lent.Swap(true)
	borrower := &borrower{View: view, standIns: map[string][]byte{}}
	env := environ.With(l.options.Env, access.Env)
	for _, config := range l.veil.registries {
		text := config.Text
		if !whole {
			text = config.Redacted(func(name string) string { return environ.Get(env, name) })
		}
		path, usual := l.standIn(config), l.veil.standIns[config.Path]
		if path == "" || bytes.Equal(text, usual) {
			continue
		}
		borrower.standIns[path] = usual
		if err := writeInside(view, path, text); err != nil {
			return nil, errors.Join(err, view.Close())
		}
	}
	return borrower, nil
}

// borrower is a view whose loans must not reach the views after it.
type borrower struct {
	View
	standIns map[string][]byte
}

func (b *borrower) Keep() error {
	for path, text := range b.standIns {
		if err := writeInside(b.View, path, text); err != nil {
			return errors.Join(err, b.Close())
		}
	}
	return b.View.Keep()
}

// writeInside has a command write the file, which may lie outside the view's Root.
func writeInside(view View, path string, text []byte) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	process, err := view.Start(Command{Args: []string{"sh", "-c", `rm -f "$0" && cat >"$0"`, path}, Stdin: reader})
	reader.Close()
	_, writeErr := writer.Write(text)
	writer.Close()
	if err == nil {
		var code int
		if code, err = process.Wait(); code != 0 {
			err = fmt.Errorf("exit code %d", code)
		}
	}
	if err = cmp.Or(err, writeErr); err != nil {
		return session.Stopf(session.Sandbox, "cannot write %s in the workspace: %w", path, err)
	}
	return nil
}
