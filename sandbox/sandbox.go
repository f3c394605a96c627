// Package sandbox gives a task a private workspace, and runs commands in it under the kernel's confinement.
//
// A Workspace has a base state, at first the checkout less its untracked files and private ignored ones. Each
// View starts from that state and is private; keeping a view makes its state the base for later ones. So the checks can
// always run on the state after setup plus the change, whatever was done in other views.
package sandbox

import (
	"context"
	"os"
)

// Kind names a way to confine commands.
type Kind string

// The kinds. Auto takes the strongest that works.
const (
	Auto      Kind = "auto"
	Namespace Kind = "namespace"
	Landlock  Kind = "landlock"
	None      Kind = "none"
)

// Limits is what the operator allows. A repository's files never set it.
type Limits struct {
	Kind Kind
	// Network opens the network to every command.
	Network bool
	// Services can be reached although the network is closed.
	Services []Service
	// SetupCredentials shows the package managers' settings, credentials and all, to the view of the first setup.
	SetupCredentials bool
	// Readable lists absolute paths that commands may read although they would be hidden.
	Readable []string
}

// Options describes a workspace.
type Options struct {
	Limits
	// Repo is the root of the checkout.
	Repo string
	// GitDirs are the common git folder and then the checkout's own. They may be one, and may lie outside it.
	GitDirs []string
	// Tracked lists the files of the checkout, relative to Repo and sorted.
	Tracked []string
	// Hidden lists paths, relative to Repo, that no view shows.
	Hidden []string
	// SetAside lists more, which a view shows only if its Access asks for them.
	SetAside []string
	// Pinned lists the paths that the caller writes or removes in every view, so that the checkout's are not the user's own.
	Pinned []string
	// Env is the environment of commands. It holds no secret.
	Env []string
	// Private lists absolute paths that commands may not read, beside the well-known credential stores.
	Private []string
	Shared  *Shared
	// Notef tells the user of something that they might not expect.
	Notef func(format string, args ...any)
}

// Workspace is a private version of a checkout. Its methods are safe for concurrent use.
type Workspace interface {
	Kind() Kind
	// Unconfined lists what this confinement leaves open.
	Unconfined() []string
	// Open returns a new view of the base state.
	Open(ctx context.Context, access Access) (View, error)
	// Close ends every process and removes every trace. The views must be closed first.
	Close() error
}

// Access is what one view may do beyond the workspace's limits.
type Access struct {
	// Network is for fetching dependencies.
	Network bool
	// Setup marks the first setup, which runs before any model has written.
	Setup bool
	// Env adds to the environment of the view's commands.
	Env []string
	// FilesOnly promises that the view will run no command but those marked Aside, so it need keep no process.
	FilesOnly bool
	// Show lists those of SetAside that the view has, wherever the base state has nothing of its own.
	Show []string
}

// View is one state of a workspace, and the commands that run in it.
type View interface {
	// Dir is the repository's root as commands see it. It is the same for all views.
	Dir() string
	// Root reaches the same files from this process.
	Root() *os.Root
	// Start runs a program. In a private copy it first waits for the commands of other views to end, and
	// then ends their terminals and whatever they left running.
	Start(command Command) (Process, error)
	// Touched lists the paths that may differ from the state that the view opened with, ignored ones too.
	// A folder is listed if it was removed or replaced, and then stands for all that it held.
	Touched() ([]string, error)
	// Keep closes the view, and makes its state the base of the views opened after.
	Keep() error
	// KeepCaches is Keep for the toolchains' caches and for these folders of the checkout, and discards the rest.
	KeepCaches(folders []string) error
	// Close ends the view's processes and discards its state. After Keep it does nothing.
	Close() error
}

// Command is a program to start in a view.
type Command struct {
	// Args[0] is looked up on the view's PATH.
	Args []string
	// Dir is relative to the repository's root.
	Dir string
	// Env adds to the workspace's environment.
	Env []string
	// AsTyped leaves out the variables that keep programs from waiting for a person, since they can change results.
	AsTyped bool
	// A nil stream is /dev/null.
	Stdin, Stdout, Stderr *os.File
	// TTY makes Stdin, the far end of a pseudo-terminal, the controlling terminal. What such a program
	// started ends when its Wait returns.
	TTY bool
	// Server marks a program of the operator's that runs for as long as the view, whatever other views do.
	Server bool
	// Aside marks a program that works on its input alone, and so may run on the base state instead.
	Aside bool
}

// Process is a started command.
type Process interface {
	// Wait returns the exit code, or 128 plus the signal, once the program itself has ended.
	Wait() (int, error)
	// Kill ends the program with all of its session, and what they started.
	Kill()
}
