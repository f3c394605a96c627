package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// Refetch makes the dependencies in later views those that a change declares, even if that undoes an earlier
// refetch, and returns the lockfiles that go with it. The error for a manifest at fault is *gitrepo.Unfit.
func (w *Workspace) Refetch(ctx context.Context, change *gitrepo.Change) (locks []gitrepo.File, err error) {
	w.refetching.Lock()
	defer w.refetching.Unlock()
	manifests := toolchain.Manifests(slices.AppendSeq(change.Paths(), maps.Keys(w.fetched)))
	if len(manifests) == 0 || w.Task.Unchecked() {
		return nil, nil
	}
	project, content := w.Project(), contentOf(change.Files)
	for _, manifest := range manifests {
		wanted, err := project.Refetch(manifest, content)
		if refused, ok := errors.AsType[*toolchain.Refused](err); ok {
			return nil, &gitrepo.Unfit{Path: refused.Manifest, Reason: refused.Reason}
		}
		atStart, _ := project.Refetch(manifest, nil) // only a change is refused
		if wanted.Command == "" || wanted.Key() == cmp.Or(w.fetched[manifest], atStart.Key()) || w.allowed(manifest) != nil {
			continue
		}
		outputs, err := w.runRefetch(ctx, manifest, wanted)
		if err != nil {
			return nil, err
		}
		// The state is now that of the change with its lockfiles.
		maps.Copy(content, contentOf(outputs))
		if locked, err := project.Refetch(manifest, content); err == nil {
			wanted = locked
		}
		w.fetched[manifest], locks = wanted.Key(), append(locks, outputs...)
	}
	return locks, nil
}

func contentOf(files []gitrepo.File) toolchain.Change {
	content := toolchain.Change{}
	for _, file := range files {
		content[file.Path] = nil
		if !file.Deleted() && file.Mode != filemode.Symlink {
			content[file.Path] = append([]byte{}, file.Data...)
		}
	}
	return content
}

// runRefetch returns the outputs. Its view has the network, so it holds no more of the change than the command
// needs, and nothing that a model's command did.
func (w *Workspace) runRefetch(ctx context.Context, manifest string, refetch toolchain.Refetch) ([]gitrepo.File, error) {
	if !w.MayFetch(refetch.Fetch) {
		return nil, session.Stopf(session.Environment,
			"%s changed, and with --sandbox none its packages would be installed into your own environment", manifest)
	}
	var files []gitrepo.File
	for name, data := range refetch.Files {
		file := gitrepo.File{Path: name, Data: data}
		if data != nil {
			file.Mode = filemode.Regular
		}
		files = append(files, file)
	}
	view, err := w.open(ctx, sandbox.Access{Network: true}, files)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	w.Journal.Notef("%s changed, so dependencies are fetched again, with install scripts off", manifest)
	check, err := checks.Exec(ctx, view, w.Logs, "setup", scriptOf(refetch.Fetch, view), nil)
	switch offline := toolchain.Offline(check.Excerpt); {
	case err != nil:
		return nil, err
	case offline && refetch.Installs:
		return nil, session.Stopf(session.Environment,
			"the dependencies in %s changed, and the registry cannot be reached:\n%s", manifest, check.Excerpt)
	case offline:
		w.Journal.Notef("the registry cannot be reached, so the checks use what is cached")
		return nil, nil
	case !check.Green():
		reason := "its dependencies could not be fetched:\n" + plain.Clip(check.Excerpt, 2000)
		reason = plain.Paragraphs(reason, w.Closed(view).Hint(check))
		return nil, &gitrepo.Unfit{Path: manifest, Reason: reason}
	}
	outputs, err := gitrepo.Read(view.Root(), refetch.Outputs)
	if err != nil {
		return nil, err
	}
	return outputs, view.Keep(ctx, func(path string) bool {
		_, written := refetch.Files[path]
		return written || w.Start.Tracks(path) || slices.Contains(refetch.Outputs, path)
	})
}
