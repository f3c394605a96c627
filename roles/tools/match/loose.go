package match

import (
	"slices"
	"strings"
)

// ignoringWhitespace matches old against whole lines, whatever their indentation and spacing, and gives
// the replacement the indentation that the file really has.
func ignoringWhitespace(text, old, replacement string) []splice {
	oldLines, newLines := trimBlankEnds(strings.Split(old, "\n"), strings.Split(replacement, "\n"))
	if len(oldLines) == 0 {
		return nil
	}
	lines := strings.Split(text, "\n")
	squeezed := squeezeLines(lines)
	var found []splice
	for _, hit := range exact(squeezed, squeezeLines(oldLines), "", false) {
		first := lineAt(squeezed, hit.start) - 1
		actual := lines[first : first+len(oldLines)]
		s := splice{start: lengthOf(lines[:first]), with: strings.Join(reindent(newLines, oldLines, actual), "\n")}
		s.end = s.start + lengthOf(actual) - 1
		if len(newLines) == 0 {
			s.end = min(s.end+1, len(text)) // the lines go with their last line end
		}
		found = append(found, s)
	}
	return found
}

func lengthOf(lines []string) (n int) {
	for _, line := range lines {
		n += len(line) + 1
	}
	return n
}

// trimBlankEnds drops the blank lines around old, and as many from around its replacement.
func trimBlankEnds(old, replacement []string) (trimmedOld, trimmedReplacement []string) {
	for range 2 {
		for len(old) > 0 && isBlank(old[0]) {
			old = old[1:]
			if len(replacement) > 0 && isBlank(replacement[0]) {
				replacement = replacement[1:]
			}
		}
		slices.Reverse(old)
		slices.Reverse(replacement)
	}
	if len(replacement) == 1 && replacement[0] == "" {
		replacement = nil
	}
	return old, replacement
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

// squeezeLines puts a line feed before and after each line, so that only whole lines can match.
func squeezeLines(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("\n" + squeeze(line))
	}
	return out.String() + "\n"
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// reindent moves lines from old's indentation to actual's. A line that the edit keeps stays as the file has it.
func reindent(lines, old, actual []string) []string {
	oldUnit, actualUnit := indentUnit(slices.Concat(old, lines)), indentUnit(actual)
	out := make([]string, len(lines))
	next := 0 // old[:next] has been passed
	for i, line := range lines {
		const lookAhead = 50
		if kept := slices.Index(old[next:min(next+lookAhead, len(old))], line); kept >= 0 && (kept == 0 || !isBlank(line)) {
			out[i], next = actual[next+kept], next+kept+1
			continue
		}
		if isBlank(line) {
			continue
		}
		like := min(next, len(old)-1)
		for isBlank(old[like]) {
			like-- // old's first line is never blank
		}
		out[i] = shift(indentOf(actual[like]), len(indentOf(line))-len(indentOf(old[like])), oldUnit, actualUnit) + strings.TrimLeft(line, " \t")
	}
	return out
}

// shift moves an indentation by a number of the model's characters, converted between tabs and spaces.
func shift(indent string, by int, from, to string) string {
	if from != "" && to != "" && from[0] != to[0] {
		by = by * len(to) / len(from)
	}
	if by <= 0 {
		return indent[:max(0, len(indent)+by)]
	}
	return indent + strings.Repeat((to + from + " ")[:1], by)
}

// indentUnit guesses one level of indentation. It is empty if no line is indented.
func indentUnit(lines []string) string {
	width := 0
	for _, line := range lines {
		indent := indentOf(line)
		if isBlank(line) {
			continue
		}
		if strings.HasPrefix(indent, "\t") {
			return "\t"
		}
		for n := len(indent); n > 0; {
			width, n = n, width%n
		}
	}
	const widest = 4
	return strings.Repeat(" ", min(width, widest))
}
