package policy

import (
	"path"
	"slices"
	"strings"
)

var (
	harmless = []string{"cd", "echo", "head", "tail", "wc", "grep", "true", "false", "exit"}
	// steering variables change which program a name means, or make a shell run more than it was given.
	steering = []string{"PATH", "ENV", "BASH_ENV", "BASH_CMDS", "BASH_ALIASES", "SHELLOPTS", "PROMPT_COMMAND", "PS0", "PS1", "PS2", "PS4"}
)

// approve refuses a script that has any part which neither the list nor the checks cover.
func (p Policy) approve(s *script) error {
	entries, checks := parseAll(p.Approved), parseAll(p.Checks)
	for _, c := range s.calls {
		free := c.transparent || c.installed() && slices.Contains(harmless, c.program())
		listed := slices.ContainsFunc(entries.calls, c.startsWith)
		if !free && !listed && !slices.ContainsFunc(checks.calls, func(check call) bool { return slices.Equal(check.command, c.command) }) {
			return refuse("ask: %s is not in autoApproval.terminalCommands%s", quote(c.String()), p.hint())
		}
	}
	for _, name := range s.sets {
		steers := slices.Contains(steering, name) || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasPrefix(name, "BASH_FUNC_")
		if steers && !slices.Contains(entries.sets, name) {
			return refuse("ask: setting %s changes what commands run, and no entry of autoApproval.terminalCommands sets it", name)
		}
	}
	for _, target := range s.writes {
		if !s.scratch(target) && !slices.Contains(entries.writes, target) && !slices.Contains(checks.writes, target) {
			return refuse("ask: no entry of autoApproval.terminalCommands redirects to %s; use a pipe, or a file directly in $TMPDIR", quote(target.text))
		}
	}
	return nil
}

// hint tells the model what it can run instead.
func (p Policy) hint() string {
	const most = 12
	allowed := slices.Concat(p.Checks, p.Approved)
	if len(allowed) == 0 || len(allowed) > most {
		return ""
	}
	for i, entry := range allowed {
		allowed[i] = quote(entry)
	}
	return "; these can run: " + strings.Join(allowed, ", ")
}

// parseAll joins what the texts do. One that does not parse approves nothing.
func parseAll(texts []string) (all script) {
	for _, text := range texts {
		if s, err := parse(text); err == nil {
			all.calls, all.sets, all.writes = append(all.calls, s.calls...), append(all.sets, s.sets...), append(all.writes, s.writes...)
		}
	}
	return all
}

func (c call) startsWith(entry call) bool {
	words := entry.command
	if last := words[len(words)-1]; last.text == "*" && last.kind != literal {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || len(c.command) < len(words) {
		return len(words) == 0
	}
	sameName := c.command[0].fits(words[0]) || path.Clean(c.command[0].text) == path.Clean(words[0].text) && c.installed() == entry.installed() ||
		c.installed() && c.program() == words[0].text
	return sameName && slices.EqualFunc(c.command[1:len(words)], words[1:], word.fits)
}

// scratch reports whether writing to a target leaves the project alone. A checkout may lie below /tmp.
func (s *script) scratch(target word) bool {
	if dir, name := path.Split(target.text); target.kind != literal && (dir == "$TMPDIR/" || dir == "${TMPDIR}/") {
		return !slices.Contains(s.sets, "TMPDIR") && !strings.ContainsAny(name, "$`{")
	}
	return target.kind == literal && (path.Dir(target.text) == "/tmp" || slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target.text))
}
