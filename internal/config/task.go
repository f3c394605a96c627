package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"powermode/internal/lazy"
	"powermode/internal/session"
)

// Task is one job. A nil list means that the key was not given.
type Task struct {
	ID    string `yaml:"id"`
	Title string `yaml:"title"`
	// Goal is empty when the job is only to make the checks pass.
	Goal   string   `yaml:"goal"`
	Verify []string `yaml:"verify"`
	When   When     `yaml:"when" oneOf:"always failing"`
	If     string   `yaml:"if"`
	Setup  []string `yaml:"setup"`
	Fix    []string `yaml:"fix"`
	AgentSettings
	Scope           Globs            `yaml:"scope"`
	Protect         Globs            `yaml:"protect"`
	AllowTestEdits  GlobsOrAll       `yaml:"allowTestEdits"`
	RemoveTests     []string         `yaml:"removeTests"`
	KnownFailures   []string         `yaml:"knownFailures"`
	RequireEvidence session.Evidence `yaml:"requireEvidence" oneOf:"review new_tests red_to_green"`
	ForEach         []ItemPattern    `yaml:"forEach"`
	Timeout         Duration         `yaml:"timeout"`
	MaxIterations   int              `yaml:"maxIterations"`
	Budget          Budget           `yaml:"budget"`
	Schema          any              `yaml:"$schema" json:"-"`

	// File is where the task was read from, if anywhere.
	File string
}

// When says whether a task has work to do while its checks are green.
type When string

// The values of `when`.
const (
	Always  When = "always"
	Failing When = "failing"
)

const (
	defaultGoal          = "Make the checks pass."
	defaultMaxIterations = 50
	// DefaultAgent is that of a task which names none.
	DefaultAgent = "build"
	// NoChecks is the only verify command of a task that has none.
	NoChecks = "none"
	// BaselineFailures stands, in knownFailures, for every test that fails before the change.
	BaselineFailures = "baseline"
)

// LoadTask reads a task from YAML, or from Markdown whose front matter holds the keys and whose body is the goal.
func LoadTask(path string) (Task, error) {
	text, err := readText(path)
	if err != nil {
		return Task{}, err
	}
	return parseTask(path, text)
}

// ParseTask is LoadTask for a version of the file that is not on disk.
func ParseTask(path string, content []byte) (Task, error) {
	text, err := textOf(path, bytes.NewReader(content))
	if err != nil {
		return Task{}, err
	}
	return parseTask(path, text)
}

func parseTask(path string, text []byte) (Task, error) {
	task := Task{File: path}
	if err := task.read(text); err != nil {
		return Task{}, inFile(path, err)
	}
	return task, nil
}

// IsTaskFile reports whether a file in a folder of tasks is one.
func IsTaskFile(name string) bool {
	return isMarkdown(name) || slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(name)))
}

func (t *Task) read(text []byte) error {
	var body string
	if isMarkdown(t.File) {
		var err error
		if text, body, err = splitFrontMatter(text); err != nil {
			return err
		}
	}
	root, err := parseYAML(text)
	if err != nil {
		return err
	}
	if (root == nil || root.Kind == yaml.MappingNode && len(root.Content) == 0) && body == "" {
		return &lineError{1, "the task is empty; give it a `goal`, a `verify` command, or both"}
	}
	if err := decode(root, t); err != nil {
		return err
	}
	if t.Goal != "" && body != "" {
		return &lineError{lineOf(root, "goal"), "the goal is given twice; in Markdown the body is the goal, so drop this key"}
	}
	t.Goal = cmp.Or(t.Goal, body)
	if len(t.Verify) == 0 {
		t.Verify = nil // an empty list names no check, so the config's apply
	}
	if key, err := t.validate(); err != nil {
		return &lineError{lineOf(root, key), err.Error()}
	}
	return nil
}

func lineOf(mapping *yaml.Node, key string) int {
	if mapping != nil {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return pair[0].Line
			}
		}
	}
	return 1
}

// validID keeps an id usable as a folder's name and as the last part of a branch's.
var validID = lazy.Regexp(`^[\pL\pN_][\pL\pN_-]*(\.[\pL\pN_-]+)*$`)

const maxIDLength = 100

// Validate says why the task's keys do not go together, if they do not.
func (t *Task) Validate() error {
	_, err := t.validate()
	return err
}

// validate returns the key at fault with its error.
func (t *Task) validate() (string, error) {
	switch {
	case t.ID != "" && (!validID().MatchString(t.ID) || len(t.ID) > maxIDLength || reservedID(t.ID)):
		return "id", fmt.Errorf("id %q cannot name a branch and a folder; try %q", t.ID, Slug(t.ID))
	case slices.Contains(t.Verify, ""):
		return "verify", errors.New("verify holds an empty command; remove it, or write `verify: none` for no checks")
	case slices.Contains(t.KnownFailures, BaselineFailures) && t.Goal == "":
		return "knownFailures", errors.New("`knownFailures: baseline` leaves nothing to fix; give the task a goal")
	case len(t.ForEach) > 0 && !t.Needs(Item) && !Item.In(t.Goal):
		return "forEach", fmt.Errorf("every task of this forEach would be the same; put %s in the goal, the scope or a command", Item)
	}
	return "", nil
}

// reservedID reports whether id would clash with a report file or one of git's locks.
func reservedID(id string) bool {
	return slices.Contains([]string{".lock", ".json", ".xml", ".md", ".html"}, filepath.Ext(id))
}

var notInSlug = lazy.Regexp(`[^\pL\pN_]+`)

// Slug makes text fit to be part of an id.
func Slug(text string) string {
	const maxRunes = 40
	runes := []rune(wholeSlug(text))
	return cmp.Or(strings.TrimRight(string(runes[:min(len(runes), maxRunes)]), "-"), "task")
}

func wholeSlug(text string) string {
	return strings.Trim(notInSlug().ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// WithDefaults fills what the task leaves unsaid from the repository's config, then from the defaults.
// Verify stays empty if neither names a check, and Budget keeps its unset limits.
func (t Task) WithDefaults(c *Config) Task {
	defaults := Task{When: Always, RequireEvidence: session.Review, MaxIterations: defaultMaxIterations}
	defaults.Agent = DefaultAgent
	if t.Goal == "" {
		defaults.When = Failing
	}
	t = Merge(defaults, Task{Verify: c.Verify, Fix: c.Fix, MaxIterations: c.MaxIterations, Budget: c.Budget}, t)
	t.ID = cmp.Or(t.ID, t.defaultID())
	t.Title = cmp.Or(t.Title, headline(t.GoalText()))
	return t
}

// GoalText is the goal as a model is told it.
func (t Task) GoalText() string { return cmp.Or(t.Goal, defaultGoal) }

// Unchecked reports whether the task says `verify: none`.
func (t Task) Unchecked() bool { return slices.Equal(t.Verify, []string{NoChecks}) }

// CheckList names the checks, for a sentence.
func (t Task) CheckList() string { return "`" + strings.Join(t.Verify, "`, `") + "`" }

func (t Task) defaultID() string {
	if t.File == "" {
		sum := sha256.Sum256(fmt.Append(nil, t.Goal, t.Verify))
		return fmt.Sprintf("%s-%x", Slug(t.GoalText()), sum[:3])
	}
	stem := strings.TrimSuffix(filepath.Base(t.File), filepath.Ext(t.File))
	if validID().MatchString(stem) && len(stem) <= maxIDLength && !reservedID(stem) {
		return stem
	}
	return Slug(stem)
}

// headline is a goal's first line, cut to fit a commit's subject.
func headline(goal string) string {
	const maxRunes = 72
	line, _, _ := strings.Cut(goal, "\n")
	runes := []rune(strings.TrimSuffix(strings.TrimSpace(strings.TrimLeft(line, "#")), "."))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes-1]) + "…"
	}
	return string(runes)
}
