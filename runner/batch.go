package runner

import (
	"context"
	"errors"

	"powermode/report"
)

// Run carries out the plan and writes its reports. The error is for a journal or report that could not
// be written; how each task ended is in the report.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	var ids []string
	var errs []error
	for _, task := range p.tasks {
		errs, ids = append(errs, p.runTask(ctx, task)), append(ids, task.ID)
	}
	result, err := report.Load(p.Out, ids)
	if err != nil {
		return nil, errors.Join(append(errs, err)...)
	}
	return result, errors.Join(append(errs, result.Write(p.Out))...)
}
