package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"powermode/internal/session"
)

// Diff is a change as a patch that `git apply` takes.
type Diff struct {
	Patch []byte
	Stat  session.Diffstat
}

// Diff returns a change as a patch. The change remembers it, since a review and a delivery both need it.
func (r *Repo) Diff(ctx context.Context, change *Change) (Diff, error) {
	if change.Base == change.Tree {
		return Diff{}, nil
	}
	if known := change.diff.Load(); known != nil {
		return *known, nil
	}
	out, err := r.gitAsBefore(ctx, change, "-c", "core.quotePath=false", "diff-tree", "-r", "--numstat", "--patch",
		"--binary", "--find-renames", "--no-ext-diff", "--no-textconv", change.Base.String(), change.Tree.String())
	if err != nil {
		return Diff{}, err
	}
	counts, patch, _ := bytes.Cut(out, []byte("\n\n"))
	diff := Diff{Patch: patch}
	for line := range strings.Lines(string(counts)) {
		var added, deleted int
		_, _ = fmt.Sscan(line, &added, &deleted) // a binary file has dashes, and counts no lines
		diff.Stat.Additions += added
		diff.Stat.Deletions += deleted
		diff.Stat.Files++
	}
	change.diff.Store(&diff)
	return diff, nil
}

// FilePatch is the part of a patch that is about one file. From and To differ if it is renamed.
type FilePatch struct {
	From, To string
	Text     []byte
	Binary   bool
}

// SplitPatch cuts up a patch of this package's making.
func SplitPatch(patch []byte) (files []FilePatch) {
	for line := range bytes.Lines(patch) {
		text := strings.TrimSuffix(string(line), "\n")
		if names, ok := strings.CutPrefix(text, "diff --git "); ok {
			name := strings.TrimPrefix(patchName(names[:len(names)/2]), "a/") // unless a rename follows, both are one
			files = append(files, FilePatch{From: name, To: name})
		} else if files == nil {
			continue
		}
		file := &files[len(files)-1]
		if name, ok := strings.CutPrefix(text, "rename from "); ok {
			file.From = patchName(name)
		} else if name, ok := strings.CutPrefix(text, "rename to "); ok {
			file.To = patchName(name)
		}
		file.Binary = file.Binary || text == "GIT binary patch" || strings.HasPrefix(text, "Binary files ")
		file.Text = append(file.Text, line...)
	}
	return files
}

func patchName(written string) string {
	if name, err := strconv.Unquote(written); err == nil && written[0] == '"' {
		return name
	}
	return written
}

// DiffApart returns the patches of some of a change's paths, with no rename among them. With asText none is binary.
func (r *Repo) DiffApart(ctx context.Context, change *Change, names []string, asText bool) ([]FilePatch, error) {
	args := []string{"--literal-pathspecs", "-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--no-renames",
		"--no-ext-diff", "--no-textconv"}
	if asText {
		args = append(args, "--text")
	}
	args = append(args, change.Base.String(), change.Tree.String(), "--")
	const mostNames = 500
	var files []FilePatch
	for some := range slices.Chunk(names, mostNames) {
		out, err := r.gitAsBefore(ctx, change, slices.Concat(args, some)...)
		if err != nil {
			return nil, err
		}
		files = append(files, SplitPatch(out)...)
	}
	return files, nil
}

// gitAsBefore runs git by the attributes that held before a change, which could otherwise have its own files shown
// as binary.
func (r *Repo) gitAsBefore(ctx context.Context, change *Change, args ...string) (out []byte, err error) {
	const attributes = ".gitattributes"
	if !slices.ContainsFunc(change.Files, func(file File) bool { return path.Base(file.Path) == attributes }) {
		return r.git(ctx, args...)
	}
	err = r.withCheckedOut(ctx, change.Base, ruleFiles(attributes, change.Paths()), func(s *stage) (err error) {
		out, err = s.git(ctx, nil, args...)
		return err
	})
	return out, err
}
