//go:build !linux

package sandbox

import "powermode/internal/session"

func newNamespace(Options) (Workspace, error) {
	return nil, session.Stopf(session.Sandbox, "the namespace sandbox needs Linux")
}
