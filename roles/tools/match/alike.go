package match

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// typed is what a model is likely to write for a character that it has been shown.
func typed(char string) string {
	switch r, _ := utf8.DecodeRuneInString(char); {
	case len(char) == 1:
		return char
	case unicode.Is(unicode.Zs, r):
		return " "
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return ""
	case unicode.Is(unicode.Dash, r):
		return "-"
	case strings.ContainsRune("‘’‚′", r):
		return "'"
	case strings.ContainsRune("“”„″", r):
		return `"`
	}
	return norm.NFD.String(char)
}

// asTyped returns text with each character typed. For each offset in that, origins has the one in text, or -1 in the
// middle of a character.
func asTyped(text string) (folded string, origins []int32) {
	var out strings.Builder
	for at := 0; at < len(text); {
		_, size := utf8.DecodeRuneInString(text[at:])
		out.WriteString(typed(text[at : at+size]))
		for origin := int32(at); len(origins) < out.Len(); origin = -1 {
			origins = append(origins, origin)
		}
		at += size
	}
	return out.String(), append(origins, int32(len(text)))
}

// lookingAlike matches old whatever kind of space, dash or quote the file has, and however its accents are composed.
// What the replacement shares with old, at either end, stays as the file has it.
func lookingAlike(text, old, replacement string, all bool) []splice {
	wanted, inOld := asTyped(old)
	if wanted == "" || wanted == old && !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	folded, origins := asTyped(text)
	change := splice{0, len(old), replacement}.narrowed(old)
	from, to := len(wanted), len(wanted) // of the change in wanted, widened to whole characters
	for i, origin := range inOld {
		if origin >= 0 && int(origin) <= change.start {
			from = i
		}
		if origin >= 0 && int(origin) >= change.end {
			to = min(to, i)
		}
	}
	if int(inOld[0]) > change.start { // old begins with what cannot be seen, and the change is there
		return nil
	}
	with := old[inOld[from]:change.start] + change.with + old[change.end:inOld[to]]
	var found []splice
	for _, hit := range exact(folded, wanted, "", all) {
		start, end := int(origins[hit.start+from]), int(origins[hit.start+to])
		if min(origins[hit.start], origins[hit.end]) >= 0 && min(start, end) >= 0 {
			found = append(found, splice{start, end, with})
		}
	}
	return found
}

// lookAlikes names the characters of a text that a model may have taken for others.
func lookAlikes(text string) string {
	const most = 5
	var names []string
	for _, r := range text {
		name := fmt.Sprintf("%U", r)
		if r >= utf8.RuneSelf && len(typed(string(r))) <= 1 && !slices.Contains(names, name) && len(names) < most {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
