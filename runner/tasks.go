package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/plain"
	"powermode/internal/toolchain"
)

// readTasks returns the tasks that the options name, as their files have them.
func readTasks(options Options) ([]config.Task, error) {
	if slices.ContainsFunc(options.Flags.Verify, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, errors.New("--verify is empty; give it a command, or `none` for no checks")
	}
	if len(options.TaskFiles) == 0 {
		return []config.Task{{}}, nil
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
		if !entry.IsDir() && isTaskInFolder(entry.Name()) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no task; add a .yaml or .md file", path)
	}
	return files, nil
}

func isTaskInFolder(name string) bool {
	return config.IsTaskFile(name) && !strings.HasPrefix(name, ".") && !strings.EqualFold(name, "README.md")
}

// complete fills in a task's defaults, and checks the result.
func (p *Plan) complete(task config.Task) (plannedTask, error) {
	task.Goal = p.Secrets.Mask(task.Goal) // the id and the title are cut from it, and no mask knows part of a secret
	t := plannedTask{Task: task.WithDefaults(p.config)}
	if len(t.Verify) == 0 {
		t.Verify, t.Detected = p.detectChecks(), true
	}
	const advice = "set `verify` (or pass --verify) to the command that runs the tests"
	switch {
	case len(t.Verify) == 0 && t.Goal == "" && t.File == "":
		return t, errors.New("nothing to do: no checks were detected; name a task file, or " + advice)
	case len(t.Verify) == 0:
		return t, errors.New("no checks: none is named and none was detected; " + advice + ", or to `none`")
	case t.Unchecked() && t.Goal == "":
		return t, errors.New("with `verify: none` there are no checks to make pass; give the task a goal")
	}
	return t, nil
}

// detectChecks goes by the start, so that a change under `verify` cannot choose its own checks. Only if that has
// none does the rest of the checkout count.
func (p *Plan) detectChecks() []string {
	start, _ := fs.Sub(p.Repo.StartFS(p.Start), p.Repo.Prefix) // the prefix is a valid path
	if commands := toolchain.Detect(start); len(commands) > 0 {
		return commands
	}
	return toolchain.Detect(os.DirFS(p.dir()))
}

// expand returns the tasks that one stands for, with their placeholders filled.
func (p *Plan) expand(t plannedTask) (tasks []plannedTask, err error) {
	if t.Needs(config.StagedFiles) { // so that one config can serve both the hook and other runs
		t.Task, err = t.Fill(config.StagedFiles, ".")
	}
	switch {
	case err != nil:
	case len(t.ForEach) > 0:
		tasks, err = p.forEach(t)
	case t.Needs(config.Item):
		err = fmt.Errorf("%s needs a `forEach` that says what the items are", config.Item)
	default:
		tasks = []plannedTask{t}
	}
	for i, t := range tasks {
		tasks[i].Masked = slices.ContainsFunc(t.Commands(), p.Secrets.In)
	}
	return tasks, err
}

// forEach goes by tracked files, so that every shard finds the same items, whatever else its checkout holds.
func (p *Plan) forEach(template plannedTask) ([]plannedTask, error) {
	items := template.Items(p.below(p.Start.Tracked))
	if len(items) == 0 {
		return nil, fmt.Errorf("forEach %q matches no tracked file or folder in %s", template.ForEach, p.dir())
	}
	p.idleItems = append(p.idleItems, idle(template.ID+": forEach", template.ForEach, func(one config.ItemPattern) bool {
		return len(config.Task{ForEach: []config.ItemPattern{one}}.Items(p.below(p.Start.Tracked))) > 0
	})...)
	template.ForEach = nil
	if !config.Item.In(template.Title) {
		template.Title += " (" + string(config.Item) + ")"
	}
	tasks := make([]plannedTask, len(items))
	for i, id := range config.ItemIDs(template.ID, items) {
		filled, err := template.Fill(config.Item, items[i])
		filled.ID, filled.Title = id, plain.Line(filled.Title, 200)
		tasks[i] = template
		tasks[i].Task = filled
		if err != nil {
			tasks[i].Unfit = err.Error()
		}
	}
	return tasks, nil
}

// below returns those paths that lie in the run's folder, relative to it.
func (p *Plan) below(paths []string) []string {
	if p.Repo.Prefix == "." {
		return paths
	}
	var inside []string
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, p.Repo.Prefix+"/"); ok {
			inside = append(inside, rest)
		}
	}
	return inside
}
