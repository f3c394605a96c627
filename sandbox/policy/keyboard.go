package policy

import (
	"errors"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

const (
	interrupt  = "\x03"
	endOfInput = '\x04'
	maxPending = 16 << 10
)

// Keyboard judges what is typed into one terminal. It is not safe for concurrent use.
type Keyboard struct {
	policy Policy
	// shell is false for another program, whose input is in a language of its own.
	shell bool
	// pending has been sent, but is not a whole command yet.
	pending string
}

// Keyboard returns the judge for a terminal that runs command, or a plain shell if that is empty.
func (p Policy) Keyboard(command string) *Keyboard {
	s, err := parse(command)
	return &Keyboard{policy: p, shell: err != nil || len(s.calls) == 0 || s.prompts}
}

// Type is Judge for keys. If it returns nil, all of text is taken to be sent; otherwise none may be.
// A line is judged when it ends, together with whatever was typed of it before.
func (k *Keyboard) Type(text string) error {
	if k.policy.unrestricted() {
		return nil
	}
	if k.shell && strings.ContainsFunc(text, editsLine) {
		return refuse("ask: tab, arrows and other editing keys hide what a line says from %s; type whole lines, or Ctrl-C to start over", k.policy.list())
	}
	pending := k.pending
	for i, keys := range strings.Split(strings.ReplaceAll(text, "\r", "\n"), interrupt) {
		if i > 0 {
			pending = ""
		}
		for line := range strings.Lines(keys) {
			// A shell without line editing runs what it holds when its input ends.
			if at := strings.LastIndexByte(line, endOfInput); k.shell && at >= 0 && strings.Trim(pending+line[:at], string(endOfInput)) != "" {
				return errors.New("finish the line, or drop it with Ctrl-C, before sending Ctrl-D")
			}
			if pending += strings.ReplaceAll(line, string(endOfInput), ""); len(pending) > maxPending {
				return errors.New("one command typed into a terminal may have 16 KiB at most; put long text in a file")
			}
			if !strings.HasSuffix(line, "\n") {
				continue
			}
			whole, err := k.enter(pending)
			if err != nil {
				return err
			}
			if whole {
				pending = ""
			}
		}
	}
	k.pending = pending
	return nil
}

func editsLine(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\n\r"+interrupt+string(endOfInput), r)
}

// enter judges the lines typed so far, and reports whether they make a whole command.
func (k *Keyboard) enter(lines string) (whole bool, err error) {
	if !k.shell {
		if s, err := parse(lines); err == nil {
			return true, k.policy.block(s, certainly)
		}
		return true, nil
	}
	if recalls(lines) {
		return false, refuse("ask: history expansion with ! or ^ hides what a line says from %s; type the command out", k.policy.list())
	}
	err = k.policy.Judge(lines)
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok && parseErr.Incomplete && !parses(lines) {
		return false, nil
	}
	inHereDocument := parses(lines + ")") // the only place where a stray bracket is no error
	return !inHereDocument && !strings.HasSuffix(lines, "\\\n"), err
}

// parses tells a line that is unfinished itself from a whole one that wraps unfinished text.
func parses(lines string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(lines), "")
	return err == nil
}

// recalls reports whether an interactive shell might paste earlier lines into these.
func recalls(lines string) bool {
	for _, after := range strings.Split(lines, "!")[1:] {
		if after == "" || !strings.ContainsAny(after[:1], " \n=(\"'") {
			return true
		}
	}
	return strings.HasPrefix(lines, "^")
}
