package secrets

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// match is a form of a secret, met at text[from:to].
type match struct {
	from, to int
	mask     string
}

// matches lists the secrets in text by their starts, the longest first.
func (s *Set) matches(text string) (found []match) {
	for _, known := range s.secrets {
		for _, form := range known.forms {
			for end := 0; ; {
				at := strings.Index(text[end:], form.text)
				if at < 0 || known.public() {
					break
				}
				end += at + len(form.text)
				found = append(found, match{end - len(form.text), end, form.mask})
			}
		}
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	return found
}

// Mask replaces every secret in text.
func (s *Set) Mask(text string) string { return replace(text, s.matches(text)) }

func replace(text string, matches []match) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		switch {
		case m.from >= done:
			out.WriteString(text[done:m.from])
			out.WriteString(m.mask)
		case m.to > done: // it overlaps the last one
			out.WriteString(m.mask[max(0, len(m.mask)-(m.to-done)):])
		}
		done = max(done, m.to)
	}
	out.WriteString(text[done:])
	return out.String()
}

// MaskJSON replaces every secret in the strings of a JSON text, which stays valid and keeps its shape.
func (s *Set) MaskJSON(text string) string {
	var out strings.Builder
	for {
		open := strings.IndexByte(text, '"')
		if open < 0 {
			return out.String() + text
		}
		end := open + 1
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(text))
		token := text[open:end]
		var value string
		if json.Unmarshal([]byte(token), &value) != nil {
			token = s.Mask(token)
		} else if masked := s.Mask(value); masked != value {
			token = `"` + escapeJSON(masked, false) + `"`
		}
		out.WriteString(text[:open])
		out.WriteString(token)
		text = text[end:]
	}
}
