package checks

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"powermode/internal/secrets"
	"powermode/internal/session"
)

type files map[string]string

// folder is a Site with no sandbox around it.
type folder struct {
	t       testing.TB
	root    *os.Root
	tracked []string
	logs    *Logs
}

func newFolder(t testing.TB, content files) *folder {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root, err := os.OpenRoot(dir)
	must(t, err)
	t.Cleanup(func() { root.Close() })
	f := &folder{t: t, root: root, tracked: slices.Sorted(maps.Keys(content)), logs: newLogs(t)}
	f.write(content)
	return f
}

func newLogs(t testing.TB) *Logs { return &Logs{Dir: t.TempDir(), Secrets: secrets.Find(nil)} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needs skips a test that lacks a program, unless REQUIRE_TOOLS says that CI has installed them all.
func needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("REQUIRE_TOOLS") == "" {
			t.Skip(err)
		} else {
			must(t, err)
		}
	}
}

func (f *folder) write(content files) {
	for name, text := range content {
		must(f.t, f.root.MkdirAll(filepath.Dir(name), 0o777))
		must(f.t, f.root.WriteFile(name, []byte(text), 0o666))
	}
}

func (f *folder) Root() *os.Root    { return f.root }
func (f *folder) Path() string      { return f.root.Name() }
func (f *folder) Dir() string       { return "." }
func (f *folder) Tracked() []string { return f.tracked }

func (f *folder) Touched() (paths []string, err error) {
	err = fs.WalkDir(f.root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		paths = append(paths, name)
		return err
	})
	return paths, err
}

func (f *folder) Shell(ctx context.Context, script string, env []string, output io.Writer) (int, bool, error) {
	cmd := exec.CommandContext(ctx, "bash", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.Path(), output, output
	cmd.Env = slices.Concat(cmd.Environ(), []string{"CI=true", "GOFLAGS=-buildvcs=false"}, env)
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), false, nil
	}
	return 0, false, err
}

func (f *folder) run(command string) session.Check {
	f.t.Helper()
	check, err := Run(f.t.Context(), f, f.logs, "check", command)
	must(f.t, err)
	return check
}

func (f *folder) log(check session.Check) string {
	data, err := os.ReadFile(filepath.Join(f.logs.Dir, check.Log))
	must(f.t, err)
	return string(data)
}
