package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/config"
)

// readTasks returns the tasks that the options name, with the flags applied.
func readTasks(options Options) ([]config.Task, error) {
	if slices.ContainsFunc(options.Verify, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, errors.New("--verify is empty; give it a command, or `none` for no checks")
	}
	if len(options.TaskFiles) == 0 {
		task, err := taskOfFlags(options)
		return []config.Task{task}, err
	}
	var tasks []config.Task
	for _, given := range options.TaskFiles {
		files, err := taskFilesAt(given)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			task, err := config.LoadTask(file)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, withFlags(task, options))
		}
	}
	return tasks, nil
}

// taskOfFlags is the task of a run that names no file.
func taskOfFlags(options Options) (config.Task, error) {
	task := withFlags(config.Task{}, options)
	switch {
	case options.Base != "":
		task.ID, task.Title = "verify", "Verify the change since "+options.Base
	case options.Fixup:
		task.ID = "fixup"
	case task.Goal == "" && len(task.Verify) == 0 && task.Base == "":
		return task, errors.New("nothing to do; name a task file, or pass --goal or --verify")
	}
	return task, nil
}

func withFlags(task config.Task, options Options) config.Task {
	seat := options.Seat
	task.Goal = cmp.Or(strings.TrimSpace(options.Goal), task.Goal)
	task.Agent, task.Base, task.FailOn = cmp.Or(seat.Agent, task.Agent), cmp.Or(seat.Base, task.Base), cmp.Or(seat.FailOn, task.FailOn)
	if len(options.Verify) > 0 {
		task.Verify = options.Verify
	}
	return task
}

func taskFilesAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the task %s: %w; for a goal in words, use --goal", path, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && config.IsTaskFile(name) && !strings.HasPrefix(name, ".") && !strings.EqualFold(name, "README.md") {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no task; add a .yaml or .md file", path)
	}
	return files, nil
}
