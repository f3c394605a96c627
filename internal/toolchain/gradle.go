package toolchain

import "strings"

// Gradle is guarded and confined, but neither detected nor fetched for.
func init() {
	Register(Toolchain{
		Name: "gradle", Output: Output{Programs: []string{"gradle"}},
		Commands: Commands{
			Testers: Invocations{"gradle", "gradlew"}, Launchers: []string{"gradlew"},
			Tools:   []Tool{{Commands: jvmTools, Tested: jvmTests, Keys: "test"}},
			Readers: map[string]func(string) Settings{"build.gradle*": readTestBlocks},
		},
		Sandbox: Sandbox{
			Home:         strings.Fields(".gradle .konan .android/cache Android/Sdk"),
			BuiltFolders: named(".gradle .kotlin"),

			Secrets:    strings.Fields(".gradle/init.d .gradle/init.gradle .gradle/init.gradle.kts .gradle/gradle.properties?*"),
			Registries: []string{".gradle/gradle.properties"}, CacheVariables: []string{"GRADLE_USER_HOME"},
			Moved: map[string]string{".gradle": "GRADLE_USER_HOME"}, Own: []string{".gradle"},
			Fresh:     []string{".gradle/daemon", ".gradle/native", ".gradle/.tmp"},
			Downloads: map[string][]string{".gradle/caches": {"build.gradle", "build.gradle.kts"}, ".gradle/wrapper": {"gradlew"}},
		},
	})
}
