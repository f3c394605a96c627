package runner

import (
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
	goal := strings.TrimSpace(options.Goal)
	if slices.ContainsFunc(options.Verify, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, errors.New("--verify is empty; give it a command, or `none` for no checks")
	}
	if len(options.TaskFiles) == 0 {
		if options.Base != "" {
			return []config.Task{{ID: "verify", Title: "Verify the change since " + options.Base, Verify: options.Verify}}, nil
		}
		if options.Fixup {
			return []config.Task{{ID: "fixup", Goal: goal, Verify: options.Verify}}, nil
		}
		if goal == "" && len(options.Verify) == 0 {
			return nil, errors.New("nothing to do; name a task file, or pass --goal or --verify")
		}
		return []config.Task{{Goal: goal, Verify: options.Verify}}, nil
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
			if goal != "" {
				task.Goal = goal
			}
			if len(options.Verify) > 0 {
				task.Verify = options.Verify
			}
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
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
