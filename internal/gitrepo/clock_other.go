//go:build !linux

package gitrepo

import "time"

// fileClock returns a time that no later write to a file is stamped before.
func fileClock() time.Time { return time.Now() }
