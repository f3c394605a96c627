package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
)

// Surroundings is what triage knows beyond a check's result.
type Surroundings struct {
	// Hidden says what a name in the output stands for and why the run does not see it, or is "" if it does.
	Hidden func(name string) string
	// Closed, if set, knows what the sandbox keeps private.
	Closed Closed
	// Unmet returns the line of an output which shows that a declared dependency is missing, or "".
	Unmet func(output string) string
	// Offline reports whether an output shows a failed attempt to reach another host.
	Offline func(output string) bool
	// Scripts is the text of the files that define the project's commands.
	Scripts string
}

// Triage says what a failing check lacks in its environment, and how to supply it. It is empty if a change
// to the code might mend the check: a wrong guess here would end a task that could have passed.
func Triage(check session.Check, around Surroundings) string {
	if check.Green() {
		return ""
	}
	for _, diagnose := range []func(session.Check, Surroundings) string{hiddenFile, closedFile, missingProgram, missingDependency, missingService} {
		if advice := diagnose(check, around); advice != "" {
			return fmt.Sprintf("`%s` %s", plain.Line(check.Command, 200), advice)
		}
	}
	return ""
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()'\"`:,=", r) })
}

var notFoundWords = []string{
	"no such file", "not found", "cannot open", "can't open", "cannot find", "could not find", "no rule to make",
	"no matching files", "could not resolve", "failed to resolve",
}

func hiddenFile(check session.Check, around Surroundings) string {
	for line := range strings.Lines(check.Excerpt) {
		for _, name := range soughtIn(line) {
			// Any other file may be output that an earlier run left behind.
			needed := toolchain.Known().Output.Needed.Match(name) || slices.Contains(wordsOf(check.Command), name)
			if hidden := around.Hidden(name); hidden != "" && needed {
				return "needs " + hidden
			}
		}
	}
	return ""
}

// soughtIn lists the words of a line that may name a file which was not found.
func soughtIn(line string) []string {
	words, failed := wordsOf(line), containsAny(strings.ToLower(line), notFoundWords...)
	for phrase, extension := range toolchain.Known().Output.NoModule {
		failed = failed || strings.Contains(strings.ToLower(line), strings.ToLower(phrase))
		for i, word := range words {
			if strings.Contains(line, phrase+" '"+word+"'") {
				module := strings.ReplaceAll(word, ".", "/")
				words[i] = module + extension
				words = append(words, module+"/")
			}
		}
	}
	switch {
	case !failed:
		return nil
	case strings.Contains(line, "No rule to make"):
		return append(words, "Makefile")
	}
	return words
}

func missingProgram(check session.Check, around Surroundings) string {
	const fromShell = `(?:^|: )'?([^\s:']+?)'?: (?:[Cc]ommand not found|not found|No such file or directory)$`
	output := &toolchain.Known().Output
	for _, match := range append(output.NoProgram, fromShell).Regexp().FindAllStringSubmatch(check.Excerpt, -1) {
		name := strings.Join(match[1:], "")
		unrun := check.ExitCode == 127 || strings.Contains(check.Excerpt, "] Error 127")
		// A name that a script fails to find may be a function or a file that the task is to write.
		direct := slices.Contains(wordsOf(check.Command+"\n"+around.Scripts), name) &&
			(path.IsAbs(name) || !strings.ContainsAny(name, "/.")) && !containsAny(" "+check.Command, " . ", "source ", "PATH=")
		known := slices.Contains(output.Programs, path.Base(name)) && (!strings.Contains(name, "/") || strings.Contains(name, "bin/"))
		if unrun && direct || known && (unrun || everyFailure(check, func(text string) bool { return strings.Contains(text, match[0]) })) {
			return fmt.Sprintf("needs the program %s, which is not installed; install it on this machine, or in the task's `setup`", name)
		}
	}
	return ""
}

// everyFailure reports whether the message of each failing test, or else the output, shows something.
func everyFailure(check session.Check, shows func(text string) bool) bool {
	failed := slices.DeleteFunc(failures(check.Tests), func(t session.Test) bool {
		return strings.HasPrefix(t.Message, toolchain.CutShort)
	})
	if len(failed) == 0 {
		return shows(check.Excerpt)
	}
	return !slices.ContainsFunc(failed, func(t session.Test) bool { return !shows(t.Message) })
}

func missingDependency(check session.Check, around Surroundings) string {
	if line := around.Unmet(check.Excerpt); line != "" {
		return fmt.Sprintf("lacks a dependency (%s); install it on this machine, or in the task's `setup`, which has the network", plain.Line(line, 300))
	}
	return ""
}

var services = []struct{ port, name string }{
	{"5432", "PostgreSQL"}, {"3306", "MySQL"}, {"6379", "Redis"}, {"27017", "MongoDB"}, {"5672", "RabbitMQ"},
	{"9200", "Elasticsearch"}, {"11211", "memcached"}, {"9092", "Kafka"}, {"1433", "SQL Server"},
}

// missingService knows a service by its usual port. Another port may be that of the code under test.
func missingService(check session.Check, around Surroundings) string {
	// A test may quote such an error as what it expects.
	reports := func(shows func(line string) bool) bool {
		return everyFailure(check, func(text string) bool {
			return slices.ContainsFunc(strings.Split(strings.ToLower(text), "\n"), func(line string) bool {
				return shows(line) && !containsAny(strings.ReplaceAll(line, "unexpected", ""), "expect", "want", "assert")
			})
		})
	}
	for _, service := range services {
		if reports(func(line string) bool {
			return containsAny(line, "refused", "can't connect", "failed to connect", "couldn't connect", "connection to server", "connect call failed") &&
				slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return r < '0' || r > '9' }), func(number string) bool { return number == service.port })
		}) {
			return fmt.Sprintf("cannot reach %s on port %s; start it, and pass --allow-port %[2]s", service.name, service.port)
		}
	}
	if reports(func(line string) bool { return strings.Contains(line, "connect to the docker daemon") }) {
		return "needs Docker, which a sandbox cannot reach; start the services beforehand, and pass --allow-port for each"
	}
	if len(check.Tests) == 0 && reports(around.Offline) {
		return "needs the network, which checks do not have; fetch what it needs in the task's `setup`, or pass --network"
	}
	return ""
}
