package toolchain

import (
	"encoding/json"
	"slices"
	"strings"
)

func detectNode(dir Folder) string {
	var manifest struct {
		Scripts        map[string]any
		PackageManager string
	}
	err := json.Unmarshal([]byte(dir.Text("package.json")), &manifest)
	script, _ := manifest.Scripts["test"].(string)
	command := "npm test"
	switch {
	case err != nil || script == "" || strings.Contains(script, "no test specified"):
		return ""
	case dir.Has("pnpm-lock.yaml") || strings.HasPrefix(manifest.PackageManager, "pnpm"):
		command = "pnpm test"
	case dir.Has("yarn.lock") || strings.HasPrefix(manifest.PackageManager, "yarn"):
		command = "yarn test"
	}
	if mayWatch(manifest.Scripts) {
		return "CI=true " + command
	}
	return command
}

var (
	// watchers wait for changes unless CI is set.
	watchers = Patterns{
		`\b(react-app-rewired|craco|rescripts|razzle|[\w-]+-scripts) test\b`, `\bvitest\b`,
		`\bscripts/test\.js\b`, // what react-scripts ejects
		// These run the scripts of other packages, which may be watchers.
		`\b(turbo|lerna|nx|workspaces?)\b|\bp?npm\b.* (-ws?|-r|--recursive|--filter)\b`,
	}
	runsOnce = Patterns{`\bvitest (run|--run)\b`}
)

// mayWatch looks at the script test, and at the scripts that it names.
func mayWatch(scripts map[string]any) bool {
	for names, i := []string{"test"}, 0; i < len(names); i++ {
		text, _ := scripts[names[i]].(string)
		if watchers.Match(runsOnce.Regexp().ReplaceAllString(text, "")) {
			return true
		}
		for _, word := range splitAt(text, " ;&|()'\"") {
			for name := range scripts {
				if (Globs{strings.TrimPrefix(word, "npm:")}).Match(name) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return false
}
