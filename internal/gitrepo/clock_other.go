//go:build !linux

package gitrepo

import (
	"io/fs"
	"syscall"
	"time"
)

// fileClock returns a time that no later write to a file is stamped before.
func fileClock() time.Time { return time.Now() }

func changeTime(info fs.FileInfo) syscall.Timespec { return info.Sys().(*syscall.Stat_t).Ctimespec }
