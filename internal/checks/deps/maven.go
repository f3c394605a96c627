package deps

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// installMaven builds what the checks build, since Maven fetches each plugin only when it comes to it.
// Each goal has a run of its own, so that one which fails today does not hide the plugins of the next.
// Only a failed download counts.
func installMaven(p Project, dir, _ string) Fetch {
	options, modules, goals := mavenArguments(p.Checks)
	if slices.ContainsFunc(modules, func(module string) bool { return dir == path.Join(p.Dir, module) }) {
		return Fetch{} // the fetch in the folder above has it
	}
	if modules != nil && !slices.ContainsFunc(modules, func(module string) bool { return !p.tracks(path.Join(dir, module, "pom.xml")) }) {
		options = append(options, "-am -pl "+strings.Join(modules, ","))
	}
	build := strings.Join(slices.Concat([]string{p.maven(dir), "-fn", "-Dmaven.compiler.failOnError=false"}, options), " ")
	// Surefire fetches its provider only as it starts the tests. The JVM that would run them exits at once.
	runs := []string{build + " -DforkCount=1 -Dmaven.surefire.debug=--dry-run test"}
	for _, goal := range goals {
		runs = append(runs, build+" -DskipTests "+goal)
	}
	return Fetch{dir, "{ " + strings.Join(runs, "; ") + "; } 2>&1 | { ! grep -E 'Could not (resolve|transfer)|not be resolved'; }"}
}

// mavenArguments returns the profiles, properties and modules that the checks give Maven, and their goals
// beyond `test`. A goal that might publish something is left out, since a fetch has the network.
func mavenArguments(checks []string) (options, modules, goals []string) {
	option := regexp.MustCompile(`^-[PD][\w.,:=/!+-]+$`)
	folders := regexp.MustCompile(`^\w[\w/,.-]*$`)
	goal := regexp.MustCompile(`^(clean|package|integration-test|verify|install|site|[\w.:-]+:(check|checkstyle|report|analyze|enforce|javadoc))$`)
	spelt := strings.NewReplacer(" -P ", " -P", " -D ", " -D", " --activate-profiles ", " -P", " --activate-profiles=", " -P", `"`, "", "'", "")
	for _, command := range strings.FieldsFunc(spelt.Replace(strings.Join(checks, "\n")), func(r rune) bool { return strings.ContainsRune("\n;&|()", r) }) {
		words := strings.Fields(command)
		at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "mvn" || path.Base(word) == "mvnw" })
		if at < 0 {
			continue
		}
		for i, word := range words[at+1:] {
			switch before := words[at+i]; {
			case (before == "-pl" || before == "--projects") && folders.MatchString(word):
				modules = append(modules, strings.Split(word, ",")...)
			case option.MatchString(word) && !slices.Contains(options, word):
				options = append(options, word)
			case goal.MatchString(word) && !slices.Contains(goals, word):
				goals = append(goals, word)
			}
		}
	}
	return options, modules, goals
}
