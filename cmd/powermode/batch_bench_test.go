package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"powermode/internal/modeltest"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// timedBatch runs itemsTask on a new project, and returns how long that took, how many replies the model
// gave, and the runner's peak memory in MB.
func timedBatch(b *testing.B, items, jobs int, delay time.Duration) (took time.Duration, replies int, peak float64) {
	b.StopTimer()
	p, model := newProject(b, itemFiles(items)), marker(nil)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		time.Sleep(delay)
		return model(request)
	})
	cmd := p.command("powermode", "run", p.task(itemsTask), "--jobs", strconv.Itoa(jobs), "--out", filepath.Join(p.work, "out"))
	b.StartTimer()
	started := time.Now()
	p.must(cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			p.must(err)
			return time.Since(started), len(p.server.Requests()), peak
		case <-time.After(20 * time.Millisecond):
			// The figure in rusage would count this process, from which the runner was forked.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.ParseFloat(string(match[1]), 64) // digits always parse
				peak = kilobytes / 1024
			}
		}
	}
}

// BenchmarkBatch shows what the runner itself costs. Both figures should be about the same at either size.
func BenchmarkBatch(b *testing.B) {
	for _, items := range []int{100, 1000} {
		b.Run(strconv.Itoa(items), func(b *testing.B) {
			for b.Loop() {
				took, _, peak := timedBatch(b, items, 4, 0)
				b.ReportMetric(float64(items)/took.Seconds(), "tasks/s")
				b.ReportMetric(peak, "peak-MB")
			}
		})
	}
}

// BenchmarkBatchJobs compares --jobs 32 with a runner that would only ever wait for a slow model.
func BenchmarkBatchJobs(b *testing.B) {
	const items, jobs, delay = 256, 32, time.Second
	for b.Loop() {
		took, replies, peak := timedBatch(b, items, jobs, delay)
		b.ReportMetric(100*(time.Duration(replies)*delay/jobs).Seconds()/took.Seconds(), "%-of-ideal")
		b.ReportMetric(peak, "peak-MB")
	}
}
