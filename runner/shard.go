package runner

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count parts of a batch, numbered from 1. The zero Shard is the whole batch.
type Shard struct{ Index, Count int }

// Set parses I/N.
func (s *Shard) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return errors.New("write I/N with I from 1 to N, such as 1/4")
	}
	*s = Shard{index, count}
	return nil
}

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the value in a flag's help.
func (*Shard) Type() string { return "I/N" }

// holds goes by the id alone, so that a task keeps its shard as others come and go.
func (s *Shard) holds(id string) bool {
	sum := sha256.Sum256([]byte(id))
	return s.Count == 0 || int(binary.BigEndian.Uint64(sum[:])%uint64(s.Count)) == s.Index-1
}

// rosterOf is the same for all shards of one batch.
func rosterOf(tasks []plannedTask) string {
	var ids []string
	for _, task := range tasks {
		if !task.Combines {
			ids = append(ids, task.ID)
		}
	}
	slices.Sort(ids)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(ids, "/"))))
}
