package roles

import (
	"powermode/internal/session"
	"powermode/roles/tools"
)

// Review returns what the session reported with the findings tool in its last step, or nil if it did not.
func (s *Session) Review() (*session.Reviewed, error) {
	var reports []*session.Call
	for _, call := range s.messages[len(s.messages)-1].Calls() {
		if call.Tool != tools.Findings.Name {
			continue
		}
		if call.Status != session.CallCompleted {
			return nil, nil // the others are then only part of the review
		}
		reports = append(reports, call)
	}
	if len(reports) == 0 {
		return nil, nil
	}
	review, err := s.workspace.Review(reports)
	return &review, err
}
