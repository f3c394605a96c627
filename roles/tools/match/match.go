// Package match finds the text that an edit names, and replaces that and nothing else.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Edit is one replacement.
type Edit struct {
	Old, New string
	// All replaces every exact occurrence, where otherwise Old must be unique.
	All bool
}

// Result is a text after an edit.
type Result struct {
	Text string
	// Line is where the first replacement starts.
	Line  int
	Count int
	// Differed says what had to be ignored for Old to match, if anything.
	Differed string
}

// splice replaces text[start:end].
type splice struct {
	start, end int
	with       string
}

// Apply makes an edit. CRLF and LF match each other, and new lines get the line end of their neighbours.
func Apply(text string, edit Edit) (Result, error) {
	old, replacement := toLF(edit.Old), toLF(edit.New)
	switch {
	case old == "" && text != "":
		return Result{}, errors.New("old is empty; quote the text to replace, or use write for a whole file")
	case old == replacement:
		return Result{}, errors.New("old and new are the same")
	}
	view := toLF(text)
	splices, differed, all := exact(view, old, replacement, edit.All), "", edit.All
	if len(splices) == 0 {
		splices, differed = lookingAlike(view, old, replacement, all), "look-alike characters"
	}
	if len(splices) == 0 {
		splices, differed, all = ignoringWhitespace(view, old, replacement), "whitespace", false
	}
	switch {
	case len(splices) == 0:
		return Result{}, fmt.Errorf("old was not found%s", nearest(view, old))
	case len(splices) > 1 && !all:
		return Result{}, ambiguous(view, splices)
	}
	line := lineAt(view, splices[0].start)
	return Result{Text: spliceInto(text, view, splices), Line: line, Count: len(splices), Differed: differed}, nil
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// enoughMatches is as many as an error lists.
const enoughMatches = 6

func exact(text, old, replacement string, all bool) []splice {
	step := 1 // overlapping occurrences are ambiguous too
	if all {
		step = max(1, len(old))
	}
	var found []splice
	for from := 0; from <= len(text) && (all || len(found) < enoughMatches); {
		at := strings.Index(text[from:], old)
		if at < 0 {
			break
		}
		found = append(found, splice{from + at, from + at + len(old), replacement})
		from += at + step
	}
	return found
}

func ambiguous(text string, splices []splice) error {
	var lines []string
	for _, s := range splices {
		lines = append(lines, strconv.Itoa(lineAt(text, s.start)))
	}
	list := strings.Join(slices.Compact(lines), ", ")
	if len(splices) >= enoughMatches {
		list += ", …"
	}
	return fmt.Errorf("old occurs more than once, at lines %s; include a neighbouring line, or set all", list)
}

// spliceInto applies to text the splices that were found in view, its LF form.
func spliceInto(text, view string, splices []splice) string {
	var out strings.Builder
	inText, inView := 0, 0
	advance := func(to int) string {
		from := inText
		for ; inView < to; inView++ {
			if strings.HasPrefix(text[inText:], "\r\n") {
				inText++
			}
			inText++
		}
		return text[from:inText]
	}
	for _, s := range splices {
		s = s.narrowed(view)
		out.WriteString(advance(s.start))
		if strings.Contains(s.with, "\n") && usesCRLF(text, inText) {
			s.with = strings.ReplaceAll(s.with, "\n", "\r\n")
		}
		out.WriteString(s.with)
		advance(s.end)
	}
	return out.String() + text[inText:]
}

// narrowed leaves out what a splice would not change, so that those bytes keep their own line ends.
func (s splice) narrowed(view string) splice {
	for s.start < s.end && s.with != "" && view[s.start] == s.with[0] {
		s.start, s.with = s.start+1, s.with[1:]
	}
	for s.start < s.end && s.with != "" && view[s.end-1] == s.with[len(s.with)-1] {
		s.end, s.with = s.end-1, s.with[:len(s.with)-1]
	}
	return s
}

// usesCRLF looks at the end of the line at offset or, if that has none, of the line before.
func usesCRLF(text string, offset int) bool {
	end := strings.IndexByte(text[offset:], '\n')
	if end >= 0 {
		end += offset
	} else {
		end = strings.LastIndexByte(text, '\n')
	}
	return end > 0 && text[end-1] == '\r'
}
