package sandbox

import "powermode/internal/session"

// New makes a workspace of the kind that options asks for.
func New(options Options) (Workspace, error) {
	options.Env = commandEnv(options.Env)
	if options.Kind != Auto && options.Kind != Namespace {
		return nil, session.Stopf(session.Sandbox, "the %s sandbox is not available", options.Kind)
	}
	return newNamespace(options)
}
