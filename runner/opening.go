package runner

import (
	"context"

	"powermode/roles"
)

// opening returns the session that will make the change, and its first message. That takes an Explorer,
// unless the operator has added an instruction to an Editor's earlier work.
func (j *job) opening(ctx context.Context, last attempt) (*roles.Session, string, error) {
	if from := j.past.carried; from.history != nil {
		j.iteration = from.iteration
		editor := j.team.Start(j.seat(), j.work.forTools(), j.task.Title)
		editor.Inherit(from.history)
		instruction := j.past.instructions[len(j.past.instructions)-1]
		return editor, section("A further instruction; your changes so far are in the workspace", instruction), j.memory.catchUp(ctx, from.files)
	}
	findings, cited, err := j.explore(ctx, last, "")
	if err != nil {
		return nil, "", err
	}
	editor := j.team.Start(j.seat(), j.work.forTools(), j.task.Title)
	return editor, sections(j.briefing(last), findings, editor.Guidance(ctx, cited...)), nil
}
