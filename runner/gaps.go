package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"powermode/report"
)

// Gaps says what some runs lack of the batch that they are shards of, going by their saved plans.
func Gaps(runs []report.Run) error {
	var (
		gaps   []error
		shards []Shard
		// first is the first shard that has a roster.
		first, roster string
	)
	for _, run := range runs {
		saved, err := loadPlan(run.Dir)
		if err != nil || !run.Whole {
			continue // such as an earlier merge, which has no plan
		}
		shards = append(shards, saved.Shard)
		if saved.Shard.Count > 1 && saved.Roster != "" {
			if first, roster = cmp.Or(first, run.Dir), cmp.Or(roster, saved.Roster); roster != saved.Roster {
				gaps = append(gaps, fmt.Errorf("%s and %s are shards of different sets of tasks, so some may have run in neither", first, run.Dir))
			}
		}
		if missing := len(saved.Tasks) - len(run.IDs); missing > 0 {
			gaps = append(gaps, fmt.Errorf("%s never started %d of its tasks; `powermode resume` finishes it", run.Dir, missing))
		}
	}
	for _, shard := range shards {
		// Each gap is named once, by its first shard, from the shard before it.
		if next := (Shard{shard.Index%max(shard.Count, 1) + 1, shard.Count}); shard.Count > 0 && !slices.Contains(shards, next) {
			gaps = append(gaps, fmt.Errorf("shard %s is missing, so the report is not of the whole batch", &next))
		}
	}
	return errors.Join(gaps...)
}
