package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/session"
)

// Run is an output folder.
type Run struct {
	Dir string
	// IDs names its tasks, sorted.
	IDs []string
	// Whole is false if one task was picked out of the folder.
	Whole bool
}

// FindRuns returns the run that a folder holds or is a task of, else the runs in its subfolders, if any.
func FindRuns(dir string) ([]Run, error) {
	if exists(dir, session.JournalName) {
		dir, err := filepath.Abs(dir)
		return []Run{{filepath.Dir(dir), []string{filepath.Base(dir)}, false}}, err
	}
	if run, found := runAt(dir); found {
		return []Run{run}, nil
	}
	entries, err := os.ReadDir(dir)
	var runs []Run
	for _, entry := range entries {
		if run, found := runAt(filepath.Join(dir, entry.Name())); found {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// runAt finds a run by its journals or, since a shard may have no task, by its report.
func runAt(dir string) (run Run, found bool) {
	run.Dir, run.Whole = dir, true
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no run
	for _, entry := range entries {
		if exists(dir, entry.Name(), session.JournalName) {
			run.IDs = append(run.IDs, entry.Name())
		}
	}
	return run, run.IDs != nil || exists(dir, JSONName)
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// CheckFree refuses an output folder in which the reports of some tasks would take the place of other files.
func CheckFree(out string, ids []string) error {
	for _, name := range append([]string{JUnitName, SummaryName, HTMLName}, ids...) {
		if exists(out, name) {
			return fmt.Errorf("the reports would write over %s; pass another --out, or remove it", filepath.Join(out, name))
		}
	}
	return nil
}

// Merge copies the tasks of several runs into a new output folder, in order of id, and returns their report,
// to be written there. It copies nothing unless all of them can be read and no id comes twice.
func Merge(runs []Run, out string) (*Report, error) {
	if _, taken := runAt(out); taken {
		return nil, fmt.Errorf("%s already holds a run; pass another --out, or remove it", out)
	}
	var ids []string
	sources := map[string]string{}
	for _, run := range runs {
		if _, err := Load(run.Dir, run.IDs); err != nil {
			return nil, err
		}
		for _, id := range run.IDs {
			if other, seen := sources[id]; seen {
				return nil, fmt.Errorf("task %s is in both %s and %s; merge each shard once", id, other, run.Dir)
			}
			ids, sources[id] = append(ids, id), run.Dir
		}
	}
	slices.Sort(ids)
	if err := CheckFree(out, ids); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, fmt.Errorf("cannot use %s as --out: %w", out, errors.Unwrap(err))
	}
	for _, id := range ids {
		if err := os.CopyFS(filepath.Join(out, id), os.DirFS(filepath.Join(sources[id], id))); err != nil {
			return nil, fmt.Errorf("cannot copy task %s: %w", id, err)
		}
	}
	return Load(out, ids)
}

// missingName is the file that keeps a merged run's Missing, which no journal holds.
const missingName = ".missing"

// SaveMissing makes every later report of the run's folder say what it lacks.
func (r *Report) SaveMissing() error {
	if len(r.Missing) == 0 {
		return nil
	}
	return WriteFile(filepath.Join(r.Dir, missingName), []byte(strings.Join(r.Missing, "\n")))
}
