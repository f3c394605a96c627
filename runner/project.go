package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"powermode/internal/plain"
	"powermode/roles/tools"
)

// describeProject returns what every session of the task is told about the repository. It is worked out
// once, before any model has written, so prompts are stable and one role cannot instruct the next.
func (j *job) describeProject(ctx context.Context) (string, error) {
	status, err := j.gitStatus(ctx)
	if err != nil {
		return "", err
	}
	included, err := j.alwaysIncluded(ctx)
	if err != nil {
		return "", err
	}
	shell := "bash"
	if _, err := exec.LookPath(shell); err != nil {
		shell = "sh"
	}
	return sections(
		fmt.Sprintf("System: %s/%s, %s\nGit: %s", runtime.GOOS, runtime.GOARCH, shell, status),
		section("Modernisation project", j.manifest("Modernisation.inverse", new(modernisation))),
		section("Firmware target", j.manifest("Firmware.inverse", new(firmware))),
		j.work.forTools().Guides(ctx),
		included,
	), nil
}

func (j *job) gitStatus(ctx context.Context) (string, error) {
	head := fmt.Sprintf("%s at %.7s", cmp.Or(plain.Line(j.repo.HeadBranch(), 200), "detached"), j.repo.Head)
	if !j.start.Dirty {
		return head + ", clean", nil
	}
	paths, err := j.repo.PathsSince(ctx, j.repo.Head, j.start.Tree)
	paths = slices.DeleteFunc(paths, j.config.Context.Ignore.Match)
	return head + ", with uncommitted changes: " + plain.Line(strings.Join(paths, ", "), 1000), err
}

func (j *job) alwaysIncluded(ctx context.Context) (string, error) {
	const fileLimit, totalLimit = 16 << 10, 48 << 10
	wanted := j.config.Context.AlwaysInclude
	if len(wanted) == 0 {
		return "", nil
	}
	files, err := j.work.Files(ctx)
	var names []string
	for _, glob := range wanted { // a file that is named outright comes first, and may be one that git ignores
		if info, err := j.work.Root().Lstat(string(glob)); err == nil && !info.IsDir() {
			names = append(names, string(glob))
		}
	}
	named := slices.Clone(names)
	for _, file := range files {
		if wanted.Match(file) && !slices.Contains(named, file) {
			names = append(names, file)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "AGENTS.md" || j.config.Context.Ignore.Match(name) })
	return j.work.forTools().Paste(ctx, "As it was when the task began: ", names, fileLimit, totalLimit), err
}

// modernisation and firmware are the parts of the IDE's manifests that a model is shown.
type (
	modernisation struct {
		Role             any `json:"role,omitempty"`
		ProjectLabel     any `json:"projectLabel,omitempty"`
		MigrationPattern any `json:"migrationPattern,omitempty"`
		PairedProjects   []struct {
			Role  any `json:"role,omitempty"`
			Label any `json:"label,omitempty"`
			URI   any `json:"uri,omitempty"`
		} `json:"pairedProjects,omitempty"`
	}
	firmware struct {
		MCU         any `json:"mcu,omitempty"`
		Board       any `json:"board,omitempty"`
		RTOS        any `json:"rtos,omitempty"`
		BuildSystem any `json:"buildSystem,omitempty"`
		HAL         any `json:"hal,omitempty"`
		Compliance  any `json:"compliance,omitempty"`
	}
)

// manifest returns the fields of a manifest, if there is one. It reads the checkout, since the IDE seldom
// has these files tracked.
func (j *job) manifest(name string, fields any) string {
	if j.config.Context.Ignore.Match(name) {
		return ""
	}
	if err := readManifest(j.repo.Root, name, fields); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			j.journal.Notef("%s is left out of the prompt: %v", name, err)
		}
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // it was decoded from JSON
	return plain.Clip(text.String(), 4<<10)
}

func readManifest(dir, name string, fields any) error {
	const limit = 1 << 20
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.NewDecoder(io.LimitReader(tools.Decoded(file), limit)).Decode(fields)
}
