package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/roles/tools"
)

// restrain undoes what a turn did to files, by shell or through an MCP server, that the permissions keep
// the file tools from doing. It adds to the reply's denials, and returns what to tell the model.
func (j *job) restrain(ctx context.Context, editor *roles.Session, before *gitrepo.Change, reply *roles.Reply) (string, error) {
	forbidden := func(tool tools.Tool) bool { return editor.Forbids(tool.Name) != nil }
	indirect := j.seat().HasShell() || len(j.team.Extensions) > 0
	if !indirect || !slices.ContainsFunc([]tools.Tool{tools.Edit, tools.Write, tools.Delete}, forbidden) {
		return "", nil
	}
	change, err := j.work.differences(ctx)
	if _, unfit := errors.AsType[*gitrepo.Unfit](err); unfit {
		return "", nil // such a change is refused whole
	} else if err != nil {
		return "", err
	}
	paths := change.Since(before)
	was, err := j.repo.Files(ctx, before.Tree, paths)
	if err != nil {
		return "", err
	}
	now, err := j.repo.Files(ctx, change.Tree, paths)
	if err != nil {
		return "", err
	}
	var undo []string
	for i, path := range paths {
		means := meansOf(was, now, i)
		if slices.ContainsFunc(means, func(tool tools.Tool) bool { return !forbidden(tool) }) {
			continue
		}
		rule := fmt.Sprintf("the change to %s was undone: %v", path, editor.Forbids(means[0].Name))
		input, _ := json.Marshal(map[string]string{"path": path}) // strings always encode
		j.journal.Record(editor.ID(), session.Denial{Role: j.seat().Name, Tool: means[0].Name, Input: input, Rule: rule})
		undo, reply.Denials = append(undo, path), append(reply.Denials, rule)
	}
	if len(undo) == 0 {
		return "", nil
	}
	undone := strings.Join(reply.Denials[len(reply.Denials)-len(undo):], "\n")
	return section("The permissions hold for commands too", plain.Clip(undone, 4000)), j.work.restore(ctx, before.Tree, undo)
}

// meansOf lists the tools, the usual one first, any of which could have turned was[i] into now[i].
func meansOf(was, now []gitrepo.File, i int) []tools.Tool {
	// moved reports whether file i of here is in there under a name that here lacks.
	moved := func(here, there []gitrepo.File) []tools.Tool {
		for k, other := range there {
			if here[k].Deleted() && !other.Deleted() && bytes.Equal(other.Data, here[i].Data) {
				return []tools.Tool{tools.Move}
			}
		}
		return nil
	}
	switch {
	case was[i].Deleted():
		return append([]tools.Tool{tools.Write}, moved(now, was)...)
	case now[i].Deleted():
		return append([]tools.Tool{tools.Delete}, moved(was, now)...)
	}
	return []tools.Tool{tools.Edit, tools.Write}
}
