package policy

import (
	"slices"
	"strings"
)

// option is one option of a wrapper, short or long.
type option struct {
	short       byte
	long, value string
}

// is allows for a long name being cut short, as getopt does.
func (o option) is(short byte, long string) bool {
	return short != 0 && o.short == short || o.long != "" && strings.HasPrefix(long, o.long)
}

type options []option

func (all options) has(short byte, long string) bool {
	return slices.ContainsFunc(all, func(o option) bool { return o.is(short, long) })
}

// split parses a wrapper's own arguments, and returns the rest. It stops at a word that could be
// anything, which then stands where the command's name would.
func (w wrapper) split(args command) (found options, rest command) {
	for len(args) > 0 && args[0].kind == literal && strings.HasPrefix(args[0].text, "-") {
		text := args[0].text
		if args = args[1:]; text == "--" {
			break
		}
		parsed, takesNext := w.parse(text)
		if takesNext && len(args) > 0 && args[0].kind != anything {
			parsed[len(parsed)-1].value, args = args[0].text, args[1:]
		}
		found = append(found, parsed...)
	}
	for range w.operands {
		if len(args) > 0 && args[0].kind != anything {
			args = args[1:]
		}
	}
	return found, args
}

func (w wrapper) parse(text string) (parsed options, takesNext bool) {
	if name, isLong := strings.CutPrefix(text, "--"); isLong {
		name, value, attached := strings.Cut(name, "=")
		o := option{long: name, value: value}
		return options{o}, !attached && slices.ContainsFunc(strings.Fields(w.long), func(long string) bool { return o.is(0, long) })
	}
	for i := 1; i < len(text); i++ {
		parsed = append(parsed, option{short: text[i]})
		if strings.IndexByte(w.short, text[i]) >= 0 {
			parsed[len(parsed)-1].value = text[i+1:]
			return parsed, i == len(text)-1
		}
	}
	return parsed, false
}
