package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automaton finds matching lines in one step a byte, where package regexp takes ten to a hundred times as
// long on a pattern with no literal. It builds its states from regexp's own program as it meets them.
// It is not safe for concurrent use.
type automaton struct {
	program *syntax.Prog
	states  []state
	ids     map[string]int32
	// table has a row of 256 for each state. A state's id is the offset of its row, and the first is that
	// of a line's start.
	table []int32
	// wide holds the steps on runes outside ASCII.
	wide map[[2]int32]int32
}

// state is the instructions that are waiting for a rune, and a stand-in for the rune before.
type state struct {
	waiting []uint32
	before  rune
}

const (
	// These are steps that lead to no state.
	unknown, matched = -1, -2
	// lineEdge is regexp's rune for what lies beyond the text.
	lineEdge = -1
	// mostStates bounds memory. Beyond it, states are forgotten and built again.
	mostStates = 2000
)

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.states, a.table, a.ids, a.wide = a.states[:0], a.table[:0], map[string]int32{}, map[[2]int32]int32{}
	a.intern(state{before: lineEdge})
}

var unknownRow = slices.Repeat([]int32{unknown}, 256)

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.before)}
	for _, pc := range s.waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, known := a.ids[string(key)]
	if !known {
		id = int32(len(a.table))
		a.ids[string(key)], a.states, a.table = id, append(a.states, s), append(a.table, unknownRow...)
	}
	return id
}

// find returns an offset in, or at the end of, the first matching line of text, or -1.
func (a *automaton) find(text []byte) int {
	var now int32
	for i := 0; i < len(text); {
		for table := a.table; i < len(text); i++ {
			next := table[int(now)+int(text[i])]
			if next < 0 {
				break
			}
			now = next
		}
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == '\r' && (i+1 == len(text) || text[i+1] == '\n') {
			i++ // part of the line's end
			continue
		}
		if now = a.step(now, r); now == matched {
			return i
		}
		i += size
	}
	if len(text) > 0 && text[len(text)-1] != '\n' && a.step(now, '\n') == matched {
		return len(text) - 1
	}
	return -1
}

// step is the slow path, which fills in the tables.
func (a *automaton) step(from int32, r rune) int32 {
	inTable := r < utf8.RuneSelf && r != '\r'
	if inTable && a.table[from+r] != unknown {
		return a.table[from+r]
	}
	if to, known := a.wide[[2]int32{from, r}]; known {
		return to
	}
	if current := a.states[from/256]; len(a.states) >= mostStates || len(a.wide) > 100*mostStates {
		a.reset()
		from = a.intern(current)
	}
	to := a.follow(a.states[from/256], r)
	if inTable {
		a.table[from+r] = to
	} else {
		a.wide[[2]int32{from, r}] = to
	}
	return to
}

// follow runs the program over one rune. A match may also begin at it.
func (a *automaton) follow(s state, r rune) int32 {
	if r == '\n' {
		r = lineEdge
	}
	context := syntax.EmptyOpContext(s.before, r)
	seen := make([]bool, len(a.program.Inst))
	next := state{before: ' '}
	for stack := append(slices.Clone(s.waiting), uint32(a.program.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				next.waiting = append(next.waiting, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	if r == lineEdge {
		return 0
	}
	if syntax.IsWordChar(r) {
		next.before = 'a'
	}
	slices.Sort(next.waiting)
	next.waiting = slices.Compact(next.waiting)
	return a.intern(next)
}
