package attempt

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
func (a *Attempt) describeProject(ctx context.Context) (string, error) {
	status, err := a.gitStatus(ctx)
	if err != nil {
		return "", err
	}
	included, err := a.alwaysIncluded(ctx)
	if err != nil {
		return "", err
	}
	shell := "bash"
	if _, err := exec.LookPath(shell); err != nil {
		shell = "sh"
	}
	return plain.Paragraphs(
		fmt.Sprintf("System: %s/%s, %s\nGit: %s", runtime.GOOS, runtime.GOARCH, shell, status),
		section("Modernisation project", a.manifest("Modernisation.inverse", new(modernisation))),
		section("Firmware target", a.manifest("Firmware.inverse", new(firmware))),
		a.toolsOn(a.draft).Guides(ctx),
		included,
	), nil
}

func (a *Attempt) gitStatus(ctx context.Context) (string, error) {
	head := fmt.Sprintf("%s at %.7s", cmp.Or(plain.Line(a.Repo.CurrentBranch(), 200), "detached"), a.Repo.Head)
	if !a.Start.Dirty {
		return head + ", clean", nil
	}
	paths, err := a.Repo.PathsSince(ctx, a.Repo.Head, a.Start.Tree)
	paths = slices.DeleteFunc(paths, a.config.Context.Ignore.Match)
	return head + ", with uncommitted changes: " + plain.Line(strings.Join(paths, ", "), 1000), err
}

func (a *Attempt) alwaysIncluded(ctx context.Context) (string, error) {
	const fileLimit, totalLimit = 16 << 10, 48 << 10
	wanted := a.config.Context.AlwaysInclude
	if len(wanted) == 0 {
		return "", nil
	}
	view := cmp.Or(a.beforeChange, a.draft)
	files, err := view.Files(ctx)
	var names []string
	for _, glob := range wanted { // a file that is named outright comes first, and may be build output
		if info, err := view.Root().Lstat(string(glob)); err == nil && !info.IsDir() {
			names = append(names, string(glob))
		}
	}
	named := slices.Clone(names)
	for _, file := range files {
		if wanted.Match(file) && !slices.Contains(named, file) {
			names = append(names, file)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "AGENTS.md" || a.config.Context.Ignore.Match(name) })
	return a.toolsOn(view).Paste(ctx, "As it was when the task began: ", names, fileLimit, totalLimit), err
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
func (a *Attempt) manifest(name string, fields any) string {
	if a.config.Context.Ignore.Match(name) {
		return ""
	}
	if err := a.readManifest(name, fields); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			a.Journal.Notef("%s is left out of the prompt: %v", name, err)
		}
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // it was decoded from JSON
	return plain.Clip(text.String(), 4<<10)
}

func (a *Attempt) readManifest(name string, fields any) error {
	const limit = 1 << 20
	root, err := os.OpenRoot(a.Repo.Root)
	if err != nil {
		return err
	}
	defer root.Close() // the checkout's
	if a.beforeChange != nil && a.Start.Tracks(name) {
		root = a.beforeChange.Root()
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.NewDecoder(io.LimitReader(tools.Decoded(file), limit)).Decode(fields)
}
