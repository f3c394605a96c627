package runner

import (
	"context"

	"powermode/roles"
)

// opening explores, and returns the session that will make the change with its first message.
func (j *job) opening(ctx context.Context, last attempt) (*roles.Session, string, error) {
	findings, err := j.explore(ctx, last, "")
	if err != nil {
		return nil, "", err
	}
	return j.team.Start(j.seat(), j.work.forTools(), j.task.Title), sections(j.briefing(last), findings), nil
}
