package report

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"powermode/internal/session"
)

func batch(t testing.TB, tasks int, text string) (dir string) {
	dir = t.TempDir()
	for i := range tasks {
		status := session.Passed
		if i == tasks-1 {
			status = session.Failed
		}
		record(t, dir, fmt.Sprintf("task-%04d", i), status, func() string { return text }, ignore)
	}
	return dir
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestLargeBatch(t *testing.T) {
	const tasks = 1000
	dir := batch(t, tasks, strings.Repeat("`|<", 30))
	before := heap()
	report := write(t, dir)
	if held := (heap() - before) / len(report.Tasks); held > 2000 {
		t.Errorf("the report holds %d bytes for each task", held)
	}
	runtime.KeepAlive(report)
	summary := string(content(t, dir, SummaryName))
	if len(summary) >= 1<<20 || !strings.Contains(summary, "\n## `task-0999`: failed") || !strings.Contains(summary, "more tasks are in") {
		t.Errorf("summary.md has %d bytes, and should hold the failure and say what it left out", len(summary))
	}
	must(t, checkJSON(content(t, dir, JSONName), tasks))
	must(t, checkJUnit(content(t, dir, JUnitName)))
	must(t, checkPage(content(t, dir, HTMLName), tasks))
}

func TestLargeTask(t *testing.T) {
	task, ticks := &Task{ID: "task"}, strings.Repeat("`", 9000)+"@evil"
	for range 500 {
		task.Checks, task.Notes = append(task.Checks, session.Check{Command: "make", Excerpt: ticks}), append(task.Notes, ticks)
	}
	section := task.Markdown()
	if len(section) > 65_536 || !strings.HasSuffix(section, "The rest is in report.json.\n") {
		t.Errorf("%d bytes, ending in %q", len(section), section[len(section)-100:])
	}
	must(t, checkMarkdown([]byte(section), 1))
}

// BenchmarkReports should take the same time for each task, however many there are.
func BenchmarkReports(b *testing.B) {
	for _, tasks := range []int{1, 100, 1000} {
		dir := batch(b, tasks, strings.Repeat("word ", 100))
		b.Run(fmt.Sprint(tasks, "tasks"), func(b *testing.B) {
			for b.Loop() {
				write(b, dir)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*tasks), "ms/task")
		})
	}
}
