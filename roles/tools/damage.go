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

// damage says how a revision takes what a tool added, masked or left out for the file's content, if it does.
func (r revision) damage(mask func(string) string) error {
	added := r.added()
	return cmp.Or(r.numbers(added), r.notes(added), r.masks(mask), r.cutLines(added), r.placeholders(added))
}

// added lists the places in new of the lines that old lacks.
func (r revision) added() (places []int) {
	had := setOf(r.old)
	for i, line := range r.new {
		if !had[line] {
			places = append(places, i)
		}
	}
	return places
}

func setOf(lines []string) map[string]bool {
	set := make(map[string]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}

// unnumbered splits a line as read shows it. The number is 0 if it has none.
func unnumbered(line string) (number int, text string) {
	digits, text, found := strings.Cut(line, "\t")
	if number, err := strconv.Atoi(strings.TrimLeft(digits, " ")); found && err == nil && number > 0 {
		return number, text
	}
	return 0, line
}

// tableExtensions are those of files in which a number and a tab may well start each line.
var tableExtensions = []string{"", ".tsv", ".tab", ".csv", ".txt", ".dat", ".out", ".golden", ".expected", ".sql"}

// numbers finds a line under its own number, or new code that is numbered throughout.
func (r revision) numbers(added []int) error {
	refusal := errors.New("the text has read's line numbers in it; send it without them")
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
	hadNumbers := slices.ContainsFunc(r.old, func(line string) bool { number, _ := unnumbered(line); return number > 0 })
	if inOrder > 1 && inOrder*10 >= len(added)*9 && !hadNumbers && !slices.Contains(tableExtensions, path.Ext(r.name)) {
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
			return fmt.Errorf("%q is a tool's note for what it left out, and no content; %s", plain.Clip(note, 100), editInstead)
		}
	}
	return nil
}

const editInstead = "use edit on only the part that changes"

// masks finds the stand-ins for a secret, and for bytes that are not text.
func (r revision) masks(mask func(string) string) error {
	gained := func(text string) bool { return strings.Count(r.after, text) > strings.Count(r.before, text) }
	if !utf8.ValidString(r.before) && gained("\uFFFD") {
		return errors.New("\uFFFD stands for bytes that are not UTF-8, which would be lost; " + editInstead)
	}
	if mask(r.before) == r.before {
		return nil
	}
	kept := setOf(r.new)
	for _, line := range r.old {
		if shown := mask(line); shown != line && !kept[line] && (kept[shown] || gained("***")) {
			return errors.New("*** stands for a secret, which would be lost; " + editInstead)
		}
	}
	return nil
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
			return fmt.Errorf("line %d would lose the part that read left out; %s", number, editInstead)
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
	kept, seen := setOf(r.new), setOf(r.old[:shown])
	if slices.ContainsFunc(r.old[shown:], func(line string) bool { return kept[line] && !seen[line] }) {
		return nil
	}
	edge := r.old[max(0, shown-10):shown]
	lost := slices.DeleteFunc(slices.Clone(edge), func(line string) bool { return kept[line] })
	if 2*len(lost) < len(edge) && slices.ContainsFunc(r.old[shown:], func(line string) bool { return !seen[line] }) {
		return fmt.Errorf("lines %d to %d, which one read leaves out, would be lost; %s", shown+1, len(r.old), editInstead)
	}
	return nil
}

var (
	commentText = lazy.Regexp(`^\s*(?:\{?/\*+|//+|#|<!--|--|;+|%|\(\*|[\[(<])\s*(.*?)\s*(?:\*/\}?|-->|\*\)|[\])>])?\s*$`)
	elision     = lazy.Regexp(`(?i)^(\.\.\.|…)|(\.\.\.|…)$|\b(unchanged|unmodified|omitted|as before|as is|` +
		`(remains?|stays?) the same|(rest|remainder) of (the )?(file|code|class|module|function|method|impl|test)\w*|` +
		`(existing|remaining|other|previous) (code|functions|methods|tests|content))\b`)
)

// isPlaceholder reports whether a line is a short comment that may stand for lines that are not there.
func isPlaceholder(line string) bool {
	const mostWords = 12
	text := strings.TrimSpace(line)
	if match := commentText().FindStringSubmatch(line); match != nil && !strings.HasPrefix(text, "##") { // a heading
		text = match[1]
	} else if !strings.HasPrefix(text, "... ") && !strings.HasPrefix(text, "…") {
		return false // a bare ... is Python, and ...x is JavaScript
	}
	return len(strings.Fields(text)) <= mostWords && elision().MatchString(text)
}

// placeholders finds such a comment where the file has got shorter.
func (r revision) placeholders(added []int) error {
	const mostComments, leastLost = 100, 2
	comments := slices.DeleteFunc(slices.Clone(added), func(i int) bool { return !isPlaceholder(r.new[i]) })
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
	for _, i := range comments[:min(len(comments), mostComments)] {
		newFrom, oldFrom := tie(i, -1, -1)
		newTo, oldTo := tie(i, +1, len(r.old))
		missing := max(0, oldTo-oldFrom-1)
		if lost := missing - (newTo - newFrom - 2); lost >= leastLost {
			return fmt.Errorf("%q would take the place of about %d lines, and nothing fills them in; %s",
				strings.TrimSpace(r.new[i]), lost, editInstead)
		}
	}
	return nil
}
