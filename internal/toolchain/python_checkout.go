package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/parse"
)

var (
	pythonProjects = []string{"pyproject.toml", "setup.cfg", "setup.py"}
	setupName      = lazy.Regexp(`(?s)\bsetup\(.*?\bname\s*=\s*(?:["']([\w.-]+)["'])?`)
)

// distributionName is the normal name that one of the pythonProjects gives, or "".
func distributionName(manifest, text string) string {
	switch path.Base(manifest) {
	case "setup.cfg":
		return normalName(readINI(text)["metadata/name"])
	case "setup.py":
		return normalName(append(setupName().FindStringSubmatch(text), "", "")[1])
	}
	settings := tables(parse.TOML, "")(text)
	return normalName(cmp.Or(settings["project/name"], settings["tool/poetry/name"]))
}

// ownModules lists, for powermode_checkout.py, the outermost modules and packages of each project in a repository:
// on each line its distribution, its name and the folder that it is in.
func ownModules(repository Tree, top string) map[string]string {
	const mostBytes = 48 << 10 // the probes are installed by one argument of a shell
	projects := map[string]string{}
	var modules []string
	for _, file := range repository.Files {
		if dir := path.Dir(file); slices.Contains(pythonProjects, path.Base(file)) && !isSample(file) {
			projects[dir] = cmp.Or(projects[dir], distributionName(file, repository.Text(file)))
		} else if module, ok := strings.CutSuffix(file, ".py"); ok {
			module = strings.TrimSuffix(module, "/__init__")
			if !repository.Has(path.Join(path.Dir(module), "__init__.py")) && !isSample(file) {
				modules = append(modules, module)
			}
		}
	}
	// Of namesakes, the first is the project's.
	depth := func(module string) int { return strings.Count(module, "/") - 2*strings.Count("/"+module, "/src/") }
	slices.SortStableFunc(modules, func(a, b string) int { return depth(a) - depth(b) })
	var list strings.Builder
	for _, module := range modules {
		dir, name := path.Dir(module), path.Base(module)
		project := above(dir, func(dir string) bool { _, is := projects[dir]; return is })
		distribution, atTop := projects[project], dir == project || dir == path.Join(project, "src")
		if distribution == "" && repository.Has(path.Join(project, "setup.py")) && atTop {
			distribution = normalName(name) // which is what setup.py most often computes
		}
		isTest := containsAny("/"+module, "/tests/", "/test/", "/test_")
		if distribution != "" && !isTest && list.Len() < mostBytes && !strings.ContainsAny(module, "\t\n") {
			list.WriteString(distribution + "\t" + name + "\t" + path.Join(top, dir) + "\n")
		}
	}
	if list.Len() == 0 {
		return nil
	}
	return map[string]string{"own-modules": list.String()}
}
