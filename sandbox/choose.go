package sandbox

import (
	"runtime"

	"powermode/internal/session"
)

const unconfinedRemedy = "pass --sandbox none (or set POWERMODE_SANDBOX=none) to run commands unconfined, in a private copy"

// New makes a workspace of the kind that options asks for. The kind has been seen to work when it returns.
func New(options Options) (Secluded, error) {
	options.Env = commandEnv(options.Env)
	hidden := findHidden(options)
	workspace, err := choose(options, hidden)
	if err != nil {
		return nil, err
	}
	return &loginWorkspace{redactingWorkspace: workspace, options: options, hidden: hidden}, nil
}

func choose(options Options, hidden *hiddenFiles) (redactingWorkspace, error) {
	const (
		namespaceRemedy = "allow user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0; " +
			"in Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined)"
		landlockRemedy = "use Linux 5.19 or later with Landlock enabled"
	)
	if options.Kind == None {
		workspace, err := newCopy(options, hidden, None)
		if err != nil {
			return nil, unprepared(err)
		}
		return workspace, nil
	}
	if runtime.GOOS != "linux" {
		return nil, session.Stopf(session.Sandbox, "commands can be confined only on Linux; %s", unconfinedRemedy)
	}
	var noNamespace error
	if options.Kind != Landlock {
		workspace, err := newNamespace(options, hidden)
		noNamespace = err
		if err == nil {
			return workspace, nil
		}
		if options.Kind == Namespace {
			return nil, session.Stopf(session.Sandbox, "the namespace sandbox does not work here: %w; %s, or pass --sandbox auto", err, namespaceRemedy)
		}
	}
	workspace, err := newCopy(options, hidden, Landlock)
	switch {
	case err != nil && noNamespace != nil:
		return nil, session.Stopf(session.Sandbox, "no sandbox works here (namespace: %w; landlock: %w); %s, or %s, or %s",
			noNamespace, err, namespaceRemedy, landlockRemedy, unconfinedRemedy)
	case err != nil:
		return nil, session.Stopf(session.Sandbox, "the landlock sandbox does not work here: %w; %s, or pass --sandbox auto", err, landlockRemedy)
	case noNamespace != nil:
		options.Notef("using the landlock sandbox, since the namespace sandbox does not work here: %v", noNamespace)
	}
	return workspace, nil
}

func unprepared(err error) error {
	return session.Stopf(session.Sandbox, "cannot prepare the workspace: %w", err)
}
