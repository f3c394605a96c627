package runner

import (
	"fmt"
	"strings"

	"powermode/internal/config"
	"powermode/internal/plain"
)

// expand returns the tasks that one file stands for, with their placeholders filled.
func (p *Plan) expand(task config.Task) ([]plannedTask, error) {
	t, err := p.complete(task)
	if err != nil {
		return nil, err
	}
	if p.options.Fixup {
		t.When = config.Failing
		err = p.confineToStaged(&t)
	} else {
		// So one config can serve both the hook and other runs.
		t.Task, err = t.Fill(config.StagedFiles, ".")
	}
	switch {
	case err != nil:
		return nil, err
	case len(t.ForEach) > 0:
		return p.forEach(t)
	case t.Uses(config.Item):
		return nil, fmt.Errorf("%s needs a `forEach` that says what the items are", config.Item)
	}
	return []plannedTask{t}, nil
}

// forEach goes by tracked files, so that every shard finds the same items, whatever else its checkout holds.
func (p *Plan) forEach(template plannedTask) ([]plannedTask, error) {
	items := template.Items(p.below(p.start.Tracked))
	if len(items) == 0 {
		return nil, fmt.Errorf("forEach %q matches no tracked file or folder in %s", template.ForEach, p.dir())
	}
	template.ForEach = nil
	if !config.Item.In(template.Title) {
		template.Title += " (" + string(config.Item) + ")"
	}
	tasks := make([]plannedTask, len(items))
	for i, id := range config.ItemIDs(template.ID, items) {
		t := template
		var err error
		if t.Task, err = t.Fill(config.Item, items[i]); err != nil {
			t.Unfit = err.Error()
		}
		t.ID, t.Title = id, plain.Line(t.Title, 200)
		tasks[i] = t
	}
	return tasks, nil
}

// below returns those paths that lie in the run's folder, relative to it.
func (p *Plan) below(paths []string) []string {
	if p.repo.Prefix == "." {
		return paths
	}
	var inside []string
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, p.repo.Prefix+"/"); ok {
			inside = append(inside, rest)
		}
	}
	return inside
}
