package runner

import (
	"context"
	"path/filepath"
	"slices"

	"powermode/internal/gitrepo"
)

// bundleName is the file in a task's folder from which another machine can take the task's commits.
const bundleName = "commits.bundle"

// bundle saves the task's branch with its reports. Without that the pass still stands.
func (j *job) bundle(ctx context.Context) {
	// A bundle is compressed, so nothing in it can be masked.
	if slices.ContainsFunc(j.start.Uncommitted.Files, func(f gitrepo.File) bool { return j.secrets.In(string(f.Data)) }) {
		j.journal.Notef("the uncommitted changes hold a secret, so the branch is not bundled with the reports")
		return
	}
	if err := j.repo.Bundle(ctx, filepath.Join(j.Out, j.task.ID, bundleName), j.task.Branch); err != nil {
		j.journal.Notef("the branch could not be bundled with the reports: %v", err)
	}
}
