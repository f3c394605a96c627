package deps

import (
	"strings"
	"testing"
)

func TestMavenFetchFollowsTheCheck(t *testing.T) {
	for check, want := range map[string]string{
		"mvn -B test":    "|",
		"mvn clean test": "|clean",
		`./mvnw -P ci,'!slow' -Dx=1 spotless:check verify`: "-Pci,!slow -Dx=1|spotless:check verify",
		"npm install && (cd api; mvn package) | tee site":  "|package",
		"mvn -Dv=$V deploy release:perform":                "|",
	} {
		options, goals := mavenArguments([]string{check})
		if got := strings.Join(options, " ") + "|" + strings.Join(goals, " "); got != want {
			t.Errorf("%s: %q, want %q", check, got, want)
		}
	}
	fetches := projectOf(files{"pom.xml": ""}, "mvn -Pci clean test").Missing("Could not transfer artifact")
	if len(fetches) != 1 || !strings.Contains(fetches[0].Command, "-Pci -DskipTests clean;") {
		t.Errorf("fetches: %q", fetches)
	}
}
