package sandbox

import (
	"path/filepath"
	"slices"

	"powermode/internal/environ"
	"powermode/internal/toolchain"
	"powermode/sandbox/supervisor"
)

// unattended keeps programs from waiting for a person.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
	"CI=true", "TERM=dumb", "MANPAGER=cat", "GIT_SEQUENCE_EDITOR=false", "DEBIAN_FRONTEND=noninteractive",
}

// withheld names variables through which a command could steer its host, or that would mislead it.
var withheld = []string{
	"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
	"SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_ASKPASS", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "TMUX",
	"PWD", "OLDPWD", "TMP", "TEMP",
}

// needs is what the toolchains need of a sandbox.
func needs() *toolchain.Sandbox { return &toolchain.Known().Sandbox }

func commandEnv(env []string) []string {
	env = environ.Without(env, slices.Concat(withheld, needs().Withheld))
	return environ.With(env, []string{"TMPDIR=/tmp"}) // the host's temporary folder is out of reach
}

func (o Options) getenv(name string) string { return environ.Get(o.Env, name) }

// request is a command as a supervisor takes it, in a view whose root and environment are given.
func (c Command) request(root string, env []string) supervisor.Request {
	if !c.AsTyped {
		env = environ.With(env, slices.Concat(unattended, needs().Env))
	}
	return supervisor.Request{Args: c.Args, Dir: filepath.Join(root, c.Dir), Env: environ.With(env, c.Env), TTY: c.TTY}
}
