package policy

import (
	"fmt"
	"slices"
	"strings"
)

// wrapper describes a program that runs the rest of its arguments as a command.
type wrapper struct {
	// short and long are the options that take a value.
	short, long string
	// operands come between the options and the command.
	operands int
	// privileged wrappers need an approval of their own.
	privileged bool
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "command", "builtin", "nohup", "setsid", "busybox":
		return wrapper{}, true
	case "exec":
		return wrapper{short: "a"}, true
	case "env":
		return wrapper{short: "uCSa", long: "unset chdir split-string argv0"}, true
	case "nice":
		return wrapper{short: "n", long: "adjustment"}, true
	case "ionice":
		return wrapper{short: "cn", long: "class classdata"}, true
	case "stdbuf":
		return wrapper{short: "ioe", long: "input output error"}, true
	case "timeout":
		return wrapper{short: "ks", long: "kill-after signal", operands: 1}, true
	case "taskset":
		return wrapper{operands: 1}, true
	case "xargs":
		return wrapper{short: "adEILnPs", long: "arg-file delimiter max-args max-procs max-chars process-slot-var"}, true
	case "time": // the program, which can write a file; the shell's keyword is no call
		return wrapper{short: "fo", long: "format output", privileged: true}, true
	case "watch":
		return wrapper{short: "nq", long: "interval equexit"}, true
	case "flock":
		return wrapper{short: "wE", long: "timeout wait conflict-exit-code", operands: 1, privileged: true}, true
	case "chroot":
		return wrapper{long: "userspec groups", operands: 1, privileged: true}, true
	case "strace":
		return wrapper{short: "abeEIoOpPsSuX", long: "output", privileged: true}, true
	case "sudo", "doas":
		return wrapper{short: "CDghpRrtTUu", long: "user group chdir chroot host prompt role type", privileged: true}, true
	}
	return wrapper{}, false
}

// add lists a command and all that it wraps. The input is its here-document, if it has one.
func (s *script) add(c command, input *word, depth int) error {
	if len(c) == 0 {
		return nil
	}
	if depth++; depth > maxWrappers {
		return fmt.Errorf("the command nests more than %d wrappers", maxWrappers)
	}
	at := len(s.calls)
	s.calls = append(s.calls, call{command: c})
	if c[0].kind != literal {
		s.opaque = append(s.opaque, c.String())
		return nil
	}
	transparent, err := s.unwrap(c, input, depth)
	s.calls[at].transparent = transparent && c.installed()
	return err
}

func (s *script) unwrap(c command, input *word, depth int) (transparent bool, err error) {
	args := c[1:]
	switch c.program() {
	case "sh", "bash", "dash", "ash", "ksh", "zsh":
		return s.shell(c, input, depth)
	case "source", ".":
		s.scriptFile(c, args)
		return false, nil
	case "eval":
		return true, s.evaluate(c, withoutDashes(args), depth)
	case "trap":
		args = withoutDashes(args)
		return false, s.evaluate(c, args[:min(1, len(args))], depth)
	case "su", "runuser", "script":
		return false, s.evaluate(c, valueOfC(args), depth)
	case "alias":
		if slices.ContainsFunc(args, func(w word) bool { return w.kind != literal || strings.Contains(w.text, "=") }) {
			s.opaque = append(s.opaque, c.String())
		}
		return false, nil
	case "find":
		return false, s.find(args, depth)
	}
	if w, wraps := wrapperOf(c.program()); wraps {
		runs, err := s.wrapped(c, w, input, depth)
		return runs && !w.privileged, err
	}
	return false, nil
}

func (s *script) wrapped(c command, w wrapper, input *word, depth int) (runs bool, err error) {
	options, inner := w.split(c[1:])
	switch c.program() {
	case "command":
		if options.has('v', "") || options.has('V', "") {
			return true, nil // only looks the name up
		}
	case "env", "sudo":
		if c.program() == "env" && options.has('S', "split-string") {
			s.opaque = append(s.opaque, c.String())
		}
		for len(inner) > 0 && inner[0].kind != anything && strings.Contains(inner[0].text, "=") {
			name, _, _ := strings.Cut(inner[0].text, "=")
			s.sets, inner = append(s.sets, name), inner[1:]
		}
		s.prompts = s.prompts || c.program() == "sudo" && len(inner) == 0
	case "xargs":
		if len(inner) == 0 {
			return true, nil // runs echo
		}
		inner, input, s.feeds = withInput(inner, options), nil, true
	case "watch":
		if !options.has('x', "exec") {
			return true, s.evaluate(c, inner, depth)
		}
	case "flock":
		if len(inner) > 0 && inner[0].isFlag() {
			return true, s.evaluate(c, valueOfC(inner), depth)
		}
	}
	return len(inner) > 0, s.add(inner, input, depth)
}

// evaluate reads words, which c joins and runs as shell text.
func (s *script) evaluate(c, words command, depth int) error {
	if slices.ContainsFunc(words, func(w word) bool { return w.kind != literal }) {
		s.opaque = append(s.opaque, c.String())
		return nil
	}
	return s.read(words.String(), depth)
}

func (s *script) shell(c command, input *word, depth int) (transparent bool, err error) {
	args := slices.Clone(c[1:])
	for i := 0; i < len(args) && (args[i].isFlag() || strings.HasPrefix(args[i].text, "+") || strings.HasSuffix(c[i].text, "o")); i++ {
		if rest, unsets := strings.CutPrefix(args[i].text, "+"); unsets {
			args[i].text = "-" + rest
		}
	}
	options, rest := wrapper{short: "oO", long: "rcfile init-file"}.split(args)
	transparent = !options.has(0, "rcfile") && !options.has(0, "init-file")
	switch {
	case options.has('c', ""):
		return transparent, s.evaluate(c, rest[:min(1, len(rest))], depth)
	case len(rest) > 0 && !options.has('s', ""):
		s.scriptFile(c, rest)
		return false, nil
	case input != nil:
		return transparent, s.evaluate(c, command{*input}, depth)
	}
	s.prompts = true
	return transparent, nil
}

// scriptFile notes a script that is no file of the project, but text that the same line makes.
func (s *script) scriptFile(c, args command) {
	if len(args) > 0 && (args[0].kind != literal && args[0].prefix == "" || strings.HasPrefix(args[0].text, "/dev/") || strings.HasPrefix(args[0].text, "/proc/")) {
		s.opaque = append(s.opaque, c.String())
	}
}

func (s *script) find(args command, depth int) error {
	for len(args) > 0 {
		action := args[0].text
		if args = args[1:]; !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, action) {
			continue
		}
		end := 0
		for end < len(args) && args[end].text != ";" && (args[end].text != "+" || end == 0 || args[end-1].text != "{}") {
			end++
		}
		if err := s.add(substitute(args[:end], "{}", operand), nil, depth); err != nil {
			return err
		}
		args = args[end:]
	}
	return nil
}

// withInput returns the command of xargs with the words that its input will supply.
func withInput(c command, options options) command {
	for _, o := range options {
		if o.is('I', "replace") || o.is('i', "") {
			if o.value == "" {
				o.value = "{}"
			}
			return substitute(c, o.value, anything)
		}
	}
	return append(slices.Clone(c), word{text: "…", kind: anything})
}

// substitute marks the words that hold a placeholder as unknown: as kind, if they start with it.
func substitute(c command, placeholder string, kind wordKind) command {
	c = slices.Clone(c)
	for i, w := range c {
		if prefix, _, found := strings.Cut(w.text, placeholder); found && w.kind == literal {
			c[i].kind, c[i].prefix = operand, prefix
			if prefix == "" || prefix[0] == '-' {
				c[i].kind = kind
			}
		}
	}
	return c
}

func withoutDashes(args command) command {
	if len(args) > 0 && args[0].text == "--" {
		return args[1:]
	}
	return args
}

// valueOfC returns the word that follows -c or --command, if any.
func valueOfC(args command) command {
	for i, w := range args {
		if w.text == "--command" || w.isFlag() && w.text[1] != '-' && strings.HasSuffix(w.text, "c") {
			return args[i+1 : min(i+2, len(args))]
		}
	}
	return nil
}
