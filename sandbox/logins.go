package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"powermode/internal/environ"
	"powermode/internal/session"
	"powermode/sandbox/credentials"
)

// redactingWorkspace shows files of settings without their credentials.
type redactingWorkspace interface {
	Workspace
	// replacementPath returns the path at which a view can rewrite a file's replacement, or "" if it cannot.
	replacementPath(config credentials.Config) string
	// hostPath returns the path of the host that one in a view stands for.
	hostPath(seen string) string
}

// loginWorkspace gives a view that fetches dependencies the logins for registries that the operator allows it:
// references to variables that only this view has and, for the setup with SetupCredentials, the real files.
type loginWorkspace struct {
	redactingWorkspace
	options Options
	hidden  *hiddenFiles
}

func (l *loginWorkspace) Open(ctx context.Context, access Access) (View, error) {
	view, err := l.redactingWorkspace.Open(ctx, access)
	if err != nil || !access.Network {
		return view, err
	}
	whole := l.options.SetupCredentials && access.Setup
	withLogins := &loginView{View: view, replacements: map[string][]byte{}}
	env := environ.With(l.options.Env, access.Env)
	for _, config := range l.hidden.registries {
		text := config.Text
		if !whole {
			text = config.Redacted(func(name string) string { return environ.Get(env, name) })
		}
		path, usual := l.replacementPath(config), l.hidden.replacements[config.Path]
		if path == "" || bytes.Equal(text, usual) {
			continue
		}
		withLogins.replacements[path] = usual
		if err := writeInside(view, path, text); err != nil {
			return nil, errors.Join(err, view.Close())
		}
	}
	return withLogins, nil
}

// loginView holds logins that must not reach the views after it.
type loginView struct {
	View
	replacements map[string][]byte
}

func (v *loginView) Keep() error {
	for path, text := range v.replacements {
		if err := writeInside(v.View, path, text); err != nil {
			return errors.Join(err, v.Close())
		}
	}
	return v.View.Keep()
}

// writeInside has a command write the file, which may lie outside the view's Root.
func writeInside(view View, path string, text []byte) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	const script = `mkdir -p "${0%/*}" && rm -f "$0" && cat >"$0"`
	process, err := view.Start(Command{Args: []string{"sh", "-c", script, path}, Stdin: reader})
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
