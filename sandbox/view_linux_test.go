package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachKind runs a test with a way to open views of an empty checkout.
func eachKind(t *testing.T, test func(t *testing.T, open func() View)) {
	for _, kind := range []Kind{Namespace, Landlock} { // none would keep this process from making namespaces
		t.Run(string(kind), func(t *testing.T) {
			repo := t.TempDir()
			workspace := must(New(Options{Limits: Limits{Kind: kind, Readable: []string{must(os.Getwd())}}, Repo: repo, GitDirs: []string{filepath.Join(repo, ".git")}, Env: []string{"PATH=/usr/bin:/bin"}, Notef: t.Logf}))
			t.Cleanup(func() { must(0, workspace.Close()) })
			test(t, func() View {
				view := must(workspace.Open(t.Context(), Access{}))
				t.Cleanup(func() { must(0, view.Close()) })
				return view
			})
		})
	}
}

func TestViewsShareAPathAndNothingElse(t *testing.T) {
	eachKind(t, func(t *testing.T, open func() View) {
		var all sync.WaitGroup
		for _, name := range []string{"a", "b", "c"} {
			view := open()
			all.Go(func() {
				for range 3 {
					var output strings.Builder
					must(Run(t.Context(), view, Script{Text: "touch " + name + "; sleep 0.01; ls " + view.Dir()}, &output))
					if touched := must(view.Touched()); output.String() != name+"\n" || strings.Join(touched, " ") != name {
						t.Errorf("view %s lists %q, and has touched %q", name, &output, touched)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestServerOutlastsOtherViews(t *testing.T) {
	eachKind(t, func(t *testing.T, open func() View) {
		stdin, requests, _ := os.Pipe()
		replies, stdout, _ := os.Pipe()
		server := must(open().Start(Command{Args: []string{"cat"}, Stdin: stdin, Stdout: stdout, Server: true}))
		stdin.Close()
		stdout.Close()
		must(Run(t.Context(), open(), Script{Text: "true"}, io.Discard))
		must(requests.WriteString("still here\n"))
		if reply, _ := bufio.NewReader(replies).ReadString('\n'); reply != "still here\n" {
			t.Errorf("the server replied %q", reply)
		}
		server.Kill()
		if code := must(server.Wait()); code != 128+9 {
			t.Errorf("the server ended with %d", code)
		}
	})
}

func TestRelocate(t *testing.T) {
	const text, want = "/a/b:/a/b/c '/a/b' /a/bc /x/a/b file:///a/b -I/a/b", "/z:/z/c '/z' /a/bc /x/a/b file:///z -I/z"
	if got := relocate(text, "/a/b", "/z"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestViewOfFilesOnly(t *testing.T) {
	repo := t.TempDir()
	for _, name := range []string{"shown", "hidden"} {
		must(0, os.WriteFile(filepath.Join(repo, name), []byte("base"), 0o666))
	}
	workspace := must(New(Options{Limits: Limits{Kind: Namespace}, Repo: repo, Hidden: []string{"hidden"}, Env: []string{"PATH=/usr/bin:/bin"}, Notef: t.Logf}))
	setup := must(workspace.Open(t.Context(), Access{}))
	must(Run(t.Context(), setup, Script{Text: "touch kept"}, io.Discard))
	must(0, setup.Keep())
	view := must(workspace.Open(t.Context(), Access{FilesOnly: true}))
	defer func() { must(0, errors.Join(view.Close(), workspace.Close())) }()

	must(0, view.Root().WriteFile("shown", []byte("edited"), 0o666))
	listed, touched := must(fs.Glob(view.Root().FS(), "*")), must(view.Touched())
	if actual := must(os.ReadFile(filepath.Join(repo, "shown"))); fmt.Sprint(listed, touched, string(actual)) != "[kept shown] [shown]base" {
		t.Errorf("the view lists %q and has touched %q, and the checkout has %q", listed, touched, actual)
	}
	if _, err := view.Start(Command{Args: []string{"true"}}); err == nil {
		t.Error("a command ran, although it could not see the view's files")
	}
	if code := must(must(view.Start(Command{Args: []string{"test", "-e", "kept"}, Aside: true})).Wait()); code != 0 {
		t.Errorf("a command that ran aside ended with %d", code)
	}
}

// Other programs open and close their sockets while a view starts.
func TestASocketThatGoesStopsNoView(t *testing.T) {
	path := must(filepath.Abs(fmt.Sprint(".socket", os.Getpid()))) // beside the sources, which no sandbox replaces
	ctx, stop := context.WithCancel(t.Context())
	var flicker sync.WaitGroup
	defer flicker.Wait()
	defer stop()
	flicker.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Duration(rand.N(5000)) * time.Microsecond) {
			if listener, err := net.Listen("unix", path); err == nil {
				time.Sleep(time.Millisecond)
				listener.Close()
			}
		}
	})
	eachKind(t, func(t *testing.T, open func() View) {
		for range 20 {
			if exit, err := Run(t.Context(), open(), Script{Text: "true", Dir: "."}, io.Discard); err != nil || exit.Code != 0 {
				t.Fatal(exit, err)
			}
		}
	})
}
