package tools

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"powermode/internal/lazy"
	"powermode/internal/paths"
	"powermode/internal/plain"
)

// revision is a file before and after a call, as text with plain line ends.
type revision struct {
	name          string
	before, after string
	// old and new are their lines.
	old, new []string
}

func revisionOf(name string, before, after []byte) revision {
	asText := func(data []byte) string {
		text, _, _ := decodeFile(data) // a binary file has none
		return strings.TrimPrefix(strings.ReplaceAll(text, "\r\n", "\n"), "\uFEFF")
	}
	r := revision{name: name, before: asText(before), after: asText(after)}
	r.old, r.new = linesOf(r.before), linesOf(r.after)
	return r
}

func linesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// doubts lists the signs that a revision takes what a tool added or left out for the file's content, or leaves out
// some itself. Each is a guess. Whole means a write, which unlike an edit need not quote what it removes.
func (r revision) doubts(whole bool) []error {
	added := r.added()
	loss := r.placeholders(added, whole)
	if whole {
		loss = cmp.Or(r.cutEnd(), r.shrinks(), loss)
	}
	all := []error{r.numbers(added), r.notes(added), r.strayBytes(), r.cutLines(added), loss}
	return slices.DeleteFunc(all, func(err error) bool { return err == nil })
}

// added lists the places in new of the lines that old lacks.
func (r revision) added() (places []int) {
	had := paths.Set(r.old)
	for i, line := range r.new {
		if !had[line] {
			places = append(places, i)
		}
	}
	return places
}

// unnumbered splits a line as read shows it. The number is 0 if it has none.
func unnumbered(line string) (number int, text string) {
	digits, text, found := strings.Cut(line, "\t")
	if number, err := strconv.Atoi(strings.TrimLeft(digits, " ")); found && err == nil && number > 0 {
		return number, text
	}
	return 0, line
}

func isNumbered(line string) bool {
	number, _ := unnumbered(line)
	return number > 0
}

// tableExtensions are those of files in which a number and a tab may well start each line.
var tableExtensions = []string{"", ".tsv", ".tab", ".csv", ".txt", ".dat", ".out", ".golden", ".expected", ".sql"}

// numbers finds a line under its own number, or new code that is numbered throughout.
func (r revision) numbers(added []int) error {
	refusal := errors.New("the text seems to have read's line numbers, which are no part of the file")
	inOrder, last := 0, 0
	for _, i := range added {
		number, text := unnumbered(r.new[i])
		if number > 0 && number <= len(r.old) && text == r.old[number-1] && strings.TrimSpace(text) != "" {
			return refusal
		}
		if number > 0 && (last == 0 || number == last+1) {
			inOrder, last = inOrder+1, number
		}
	}
	table := slices.ContainsFunc(r.old, isNumbered) || slices.Contains(tableExtensions, path.Ext(r.name))
	if inOrder > 1 && inOrder*10 >= len(added)*9 && !table {
		return refusal
	}
	return nil
}

// toolNote matches each note that a tool or a compaction puts among a file's lines, or in place of some.
var toolNote = lazy.Regexp(`\[(` + strings.Join([]string{
	`(… ?)?\d+ more bytes\b[^\]]*`, `the file has \d+ lines; read on[^\]]*`, `part of a long line: [^\]]*`,
	`\d+ more[:;] [^\]]*`, `cut; (grep or )?read [^\]]* for the rest`, `parts of \d+ bytes; [^\]]*`, `… line \d+:`,
	`\d+ (earlier bytes are dropped|bytes were not kept)`, `\.\.\.\d+ tokens truncated\.\.\.`,
}, "|") + `)\]`)

func (r revision) notes(added []int) error {
	for _, i := range added {
		if note := toolNote().FindString(r.new[i]); note != "" && !strings.Contains(r.before, note) {
			return fmt.Errorf("%q looks like a tool's note for what it left out", plain.Clip(note, 100))
		}
	}
	return nil
}

func (r revision) gained(text string) bool {
	return strings.Count(r.after, text) > strings.Count(r.before, text)
}

// strayBytes finds the stand-in for bytes that are not text.
func (r revision) strayBytes() error {
	if !utf8.ValidString(r.before) && r.gained("\uFFFD") {
		return errors.New("\uFFFD stands for bytes that are not UTF-8, which would be lost")
	}
	return nil
}

// losesSecret finds the stand-in for a secret.
func (r revision) losesSecret(mask func(string) string) bool {
	if mask(r.before) == r.before {
		return false
	}
	kept, stars := paths.Set(r.new), r.gained("***")
	return slices.ContainsFunc(r.old, func(line string) bool {
		shown := mask(line)
		return shown != line && !kept[line] && (kept[shown] || stars)
	})
}

// cutLines finds a long line that ends where read cut it.
func (r revision) cutLines(added []int) error {
	shown := map[string]int{}
	for i, line := range r.old {
		if len(line) > readLineLimit {
			shown[showLine([]byte(line[:readLineLimit]))] = i + 1
		}
	}
	for _, i := range added {
		if number := shown[strings.TrimSuffix(r.new[i], "…")]; number > 0 {
			return fmt.Errorf("line %d would lose the part that read left out", number)
		}
	}
	return nil
}

// cutEnd finds a long file that ends where read cut it. An edit that does so has quoted the rest.
func (r revision) cutEnd() error {
	if len(r.before) < readLimit/2 || len(r.after) >= len(r.before) {
		return nil
	}
	page, _ := numberLines(bufio.NewReader(strings.NewReader(r.before)), readArgs{}) // a string can be read
	shown := strings.Count(page, "\n")
	if !strings.HasSuffix(page, fmt.Sprintf(readOn, len(r.old), shown+1)) {
		return nil
	}
	// The lines after the cut are all gone, and most of those just before it are not.
	kept, seen := paths.Set(r.new), paths.Set(r.old[:shown])
	if slices.ContainsFunc(r.old[shown:], func(line string) bool { return kept[line] && !seen[line] }) {
		return nil
	}
	edge := r.old[max(0, shown-10):shown]
	lost := slices.DeleteFunc(slices.Clone(edge), func(line string) bool { return kept[line] })
	if 2*len(lost) < len(edge) && slices.ContainsFunc(r.old[shown:], func(line string) bool { return !seen[line] }) {
		return fmt.Errorf("lines %d to %d, which one read leaves out, would be lost", shown+1, len(r.old))
	}
	return nil
}

// shrinks finds a sizeable file that loses most of its lines, whatever stands in their place.
func (r revision) shrinks() error {
	const sizeable = 20
	if len(r.old) < sizeable || 2*len(r.new) >= len(r.old) {
		return nil
	}
	spare, lost := map[string]int{}, 0
	for _, line := range r.new {
		spare[line]++
	}
	for _, line := range r.old {
		if spare[line]--; spare[line] < 0 {
			lost++
		}
	}
	return fmt.Errorf("%d of its %d lines would go", lost, len(r.old))
}

const commentStart = `(\{?/\*+|//+|#+|<!--|--|;+|%+|\(\*)`

var (
	// remark is a line that is blank, a comment, or only dots.
	remark = lazy.Regexp(`^\s*(` + commentStart + `(\s|\.\.\.|…|$)|(\.\.\.|…)(\s|$)|$)`)
	// elision is a comment that opens with dots.
	elision = lazy.Regexp(`^\s*` + commentStart + `\s*(\.\.\.|…)`)
)

// placeholders finds a new comment where code has gone: one that opens with dots or, in a whole file, any that no new
// line follows.
func (r revision) placeholders(added []int, whole bool) error {
	const mostComments, leastLost = 100, 2
	var comments []int
	added = slices.DeleteFunc(slices.Clone(added), func(i int) bool { return strings.TrimSpace(r.new[i]) == "" })
	for n, i := range added {
		last := n+1 == len(added) || added[n+1] > i+1
		if elision().MatchString(r.new[i]) || whole && last && remark().MatchString(r.new[i]) {
			comments = append(comments, i)
		}
	}
	if len(comments) == 0 {
		return nil
	}
	// A line that the old file has once ties the two together.
	places := map[string]int{}
	for i, line := range r.old {
		if _, twice := places[line]; twice || strings.TrimSpace(line) == "" {
			i = -1
		}
		places[line] = i
	}
	tie := func(i, step, end int) (inNew, inOld int) {
		for ; i >= 0 && i < len(r.new); i += step {
			if at, ok := places[r.new[i]]; ok && at >= 0 {
				return i, at
			}
		}
		return i, end
	}
	oldCode, newCode := codeAbove(r.old), codeAbove(r.new)
	for _, i := range comments[:min(len(comments), mostComments)] {
		newFrom, oldFrom := tie(i, -1, -1)
		newTo, oldTo := tie(i, +1, len(r.old))
		if lost := oldCode[oldTo] - oldCode[oldFrom+1] - (newCode[newTo] - newCode[newFrom+1]); lost >= leastLost {
			return fmt.Errorf("%q would take the place of about %d lines, and nothing fills them in",
				plain.Clip(strings.TrimSpace(r.new[i]), 100), lost)
		}
	}
	return nil
}

// codeAbove counts, for each line and for the end, the earlier lines that are no remark.
func codeAbove(lines []string) []int {
	counts := make([]int, len(lines)+1)
	for i, line := range lines {
		if counts[i+1] = counts[i]; !remark().MatchString(line) {
			counts[i+1]++
		}
	}
	return counts
}
