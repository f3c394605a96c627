package toolchain

import (
	"math"
	"strings"
)

// These are known only in passing. They come last, so a toolchain of their own takes their files over.
func init() {
	Register(Toolchain{
		Name: "others", Order: math.MaxInt32,
		Extensions: strings.Fields(".cs .dart .ex .exs .groovy .kt .lua .php .pl .rb .scala .swift .t .zig"),
		Packages:   Packages{VendorRecords: []string{"composer.lock"}},
		Output: Output{Programs: strings.Fields(`ninja gcc g++ cc clang ruby bundle php composer dotnet
			docker psql mysql redis-cli sqlite3 jq curl protoc terraform`)},
		Caches: Caches{
			Folders: []string{"$HOME/.ccache", "$XDG_CACHE_HOME/ccache", "$CCACHE_DIR"},
			Litter:  Globs{".DS_Store", ".idea", ".vscode", "*.swp", "*~", "*.log", "*.o"},
		},
		Tests: Tests{Files: Patterns{`_spec\.rb$`}},
		Commands: Commands{
			Testers: Invocations{
				"rspec", "rake test spec", "rails test", "phpunit", "pest", "prove", "dotnet test", "mix test", "swift test",
				"dart test", "flutter test", "sbt test", "zig test", "meson test", "bazel test", "busted",
			},
			Interpreters: Invocations{"ruby", "perl", "php"}, Wrappers: []string{"bundle exec"},
			Tools: []Tool{
				{Commands: "rspec", Tested: ".rb", Files: ".rspec"},
				{Commands: "phpunit", Tested: ".php", Files: "phpunit.xml*"},
				{Commands: "just", Files: "{justfile,Justfile,.justfile}"},
				{Commands: "task", Files: "Taskfile.{yml,yaml}"},
				{Commands: "rake", Files: "Rakefile"},
				{Commands: "pre-commit", Files: ".pre-commit-config.yaml"},
			},
		},
		Sandbox: Sandbox{
			CacheVariables: []string{"CCACHE_DIR"}, Fresh: []string{".ccache"}, Kept: []string{".cache/huggingface"},
			PathFolders: Marks{{Holds: "CMakeCache.txt"}, {Holds: "build.ninja"}},
		},
	})
}
