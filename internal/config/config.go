package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// FileName is the config's name at the root of a repository.
const FileName = ".neuralinverseagent"

// Config is a repository's settings, with the IDE's two spellings merged and defaults filled in.
type Config struct {
	MaxIterations int `yaml:"maxIterations"`
	// MaxSteps bounds the model calls of one session.
	MaxSteps        int          `yaml:"maxSteps"`
	AutoApproval    AutoApproval `yaml:"autoApproval"`
	BlockedCommands []string     `yaml:"blockedCommands"`
	SubAgents       SubAgents    `yaml:"subAgents"`
	Context         Context      `yaml:"context"`
	Permissions     Permissions  `yaml:"permissions" oneOf:"allow ask deny"`
	ApprovalTiers   Tiers        `yaml:"approvalTiers" oneOf:"auto notify confirm"`
	ModelSettings
	Verify     []string         `yaml:"verify"`
	Fix        []string         `yaml:"fix"`
	Lint       []string         `yaml:"lint"`
	Budget     Budget           `yaml:"budget"`
	Compaction Compaction       `yaml:"compaction"`
	Agents     map[string]Agent `yaml:"agents"`
}

// AutoApproval is what may run without asking.
type AutoApproval struct {
	FileEdits *bool `yaml:"fileEdits"`
	// TerminalCommands is nil when there is no list, which differs from an empty one.
	TerminalCommands []string `yaml:"terminalCommands"`
}

// SubAgents limits the children of a task.
type SubAgents struct {
	MaxConcurrent int      `yaml:"maxConcurrent"`
	Timeout       Duration `yaml:"timeout"`
}

// Context says which files a model is always shown, and which it is never shown.
type Context struct {
	AlwaysInclude Globs `yaml:"alwaysInclude"`
	Ignore        Globs `yaml:"ignore"`
}

// Compaction sets, in tokens, when a conversation is shortened and to what.
type Compaction struct {
	Threshold int `yaml:"threshold"`
	Target    int `yaml:"target"`
}

// File is the config as it is written. It adds the keys that only the IDE's source reads.
type File struct {
	Config
	Constraints struct {
		MaxIterations          int      `yaml:"maxIterations"` // counts steps
		MaxConcurrentSubAgents int      `yaml:"maxConcurrentSubAgents"`
		SubAgentTimeout        int      `yaml:"subAgentTimeout"` // in milliseconds
		AllowedCommands        []string `yaml:"allowedCommands"`
		BlockedCommands        []string `yaml:"blockedCommands"`
	} `yaml:"constraints"`
	Memory any `yaml:"memory"`
	Schema any `yaml:"$schema"`
}

// Load reads the config at the root of a repository. Without one, it returns the defaults.
func Load(root string) (*Config, error) {
	path := filepath.Join(root, FileName)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a link to a pipe would never end
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseConfig(path, text)
}

// Parse is Load for a version of the file that is not on disk. Errors call it by name.
func Parse(name string, content []byte) (*Config, error) {
	text, err := textOf(name, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return parseConfig(name, text)
}

func parseConfig(path string, text []byte) (*Config, error) {
	node, err := parseJSON(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	var file File
	if err := decode(node, &file); err != nil {
		return nil, inFile(path, err)
	}
	return file.merged(), nil
}

func (f File) merged() *Config {
	c, ide := f.Config, f.Constraints
	c.MaxSteps = cmp.Or(c.MaxSteps, ide.MaxIterations, 200)
	c.SubAgents.MaxConcurrent = cmp.Or(c.SubAgents.MaxConcurrent, ide.MaxConcurrentSubAgents, 3)
	c.SubAgents.Timeout = cmp.Or(c.SubAgents.Timeout, Duration(ide.SubAgentTimeout)*Duration(time.Millisecond), Duration(10*time.Minute))
	c.BlockedCommands = append(c.BlockedCommands, ide.BlockedCommands...)
	c.AutoApproval.TerminalCommands = append(c.AutoApproval.TerminalCommands, ide.AllowedCommands...)
	return &c
}
