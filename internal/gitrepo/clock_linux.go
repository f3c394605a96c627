package gitrepo

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// fileClock returns a time that no later write to a file is stamped before. Linux stamps files from a
// clock that lags time.Now by up to a tick.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // fails only for an unknown clock
	return time.Unix(now.Unix())
}

func changeTime(info fs.FileInfo) syscall.Timespec { return info.Sys().(*syscall.Stat_t).Ctim }
