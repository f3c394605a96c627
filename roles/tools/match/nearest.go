package match

import (
	"fmt"
	"strings"

	"powermode/internal/plain"
)

// nearest shows the lines that most resemble old, as the end of an error message.
func nearest(text, old string) string {
	lines, wanted := strings.Split(text, "\n"), strings.Split(strings.TrimSpace(old), "\n")
	first, found := bySharedLines(lines, wanted)
	if !found {
		first, found = bySimilarLine(lines, wanted)
	}
	if !found {
		return ", nor anything like it; read the file again"
	}
	const mostLines, lineLimit = 30, 500
	var out strings.Builder
	out.WriteString("; the nearest text is:")
	for i := max(0, first-1); i < min(len(lines), first+min(len(wanted), mostLines)+1); i++ {
		fmt.Fprintf(&out, "\n%d\t%s", i+1, plain.Clip(lines[i], lineLimit))
	}
	if names := lookAlikes(out.String()); names != "" {
		out.WriteString("\nIt has characters that look like others: " + names)
	}
	return out.String()
}

// bySharedLines lets each line that both have vote for where old would start, by its length.
func bySharedLines(lines, wanted []string) (first int, found bool) {
	const trivial = 3 // a brace says nothing of where it is
	position := map[string]int{}
	for i, line := range wanted {
		if line = squeeze(line); len(line) > trivial {
			position[line] = i
		}
	}
	votes, most := map[int]int{}, 0
	for i, line := range lines {
		line = squeeze(line)
		if at, shared := position[line]; shared {
			if votes[i-at] += len(line); votes[i-at] > most {
				first, most = i-at, votes[i-at]
			}
		}
	}
	return first, most > 0
}

// bySimilarLine finds the line that shares most letter pairs with old's longest.
func bySimilarLine(lines, wanted []string) (first int, found bool) {
	longest := 0
	for i, line := range wanted {
		if len(line) > len(wanted[longest]) {
			longest = i
		}
	}
	target := squeeze(wanted[longest])
	pairs := map[string]bool{}
	for i := range len(target) - 1 {
		pairs[target[i:i+2]] = true
	}
	best := 0.4 // below this, lines have nothing to do with each other
	for n, line := range lines {
		line, shared := squeeze(line), 0
		for i := range len(line) - 1 {
			if pairs[line[i:i+2]] {
				shared++
			}
		}
		if score := 2 * float64(min(shared, len(target))) / float64(len(line)+len(target)+1); score > best {
			first, found, best = n-longest, true, score
		}
	}
	return first, found
}
