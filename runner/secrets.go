package runner

import (
	"context"
	"fmt"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
)

// learnSecrets completes the secrets with what the repository knows, and refuses a start that would put
// one in the commit of uncommitted changes.
func (p *Plan) learnSecrets() error {
	p.secrets.Learn(p.repo)
	if leaks := p.leaks(p.start.Uncommitted); len(leaks) > 0 {
		return fmt.Errorf("%s has an uncommitted change that adds the value of a secret, which would be committed with it; undo or stash that change", p.secrets.Mask(leaks[0]))
	}
	return nil
}

// leaks lists the files to which a change adds a secret.
func (p *Plan) leaks(change *gitrepo.Change) (paths []string) {
	for _, file := range change.Files {
		now := file.Path + "\n" + string(file.Data)
		if file.Deleted() || !p.secrets.In(now) {
			continue
		}
		var then string
		if data, err := p.repo.Blob(change.Base, file.Path); err == nil {
			then = file.Path + "\n" + string(data)
		}
		if p.secrets.Added(then, now) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// refuseSecrets objects to each file that gains a secret.
func (j *job) refuseSecrets(a *attempt) {
	for _, path := range j.leaks(a.change) {
		j.refuse(a, session.Refused{By: byGuard, Rule: "secret", Path: path, Reason: path + " holds the value of a secret; remove it"})
	}
}

// scrub returns a change with the secrets that it adds masked in the files themselves. Masking a patch or
// a bundle would miss those in compressed data.
func (j *job) scrub(ctx context.Context, change *gitrepo.Change) (*gitrepo.Change, error) {
	leaks := j.leaks(change)
	if len(leaks) == 0 {
		return change, nil
	}
	files := slices.Clone(change.Files)
	for i, file := range files {
		if slices.Contains(leaks, file.Path) {
			files[i].Path, files[i].Data = j.secrets.Mask(file.Path), []byte(j.secrets.Mask(string(file.Data)))
		}
	}
	return j.repo.Rebuild(ctx, change.Base, files)
}
