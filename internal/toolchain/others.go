package toolchain

import (
	"math"
	"strings"
)

// These are known only in passing. They come last, so a toolchain of their own takes their files over.
func init() {
	Register(Toolchain{
		Name: "others", Order: math.MaxInt32,
		Extensions: strings.Fields(".c .cc .cpp .cxx .h .hpp .cs .dart .ex .exs .groovy .kt .lua .php .pl .rb .scala .swift .t .zig"),
		Packages:   Packages{VendorRecords: []string{"composer.lock"}},
		Output: Output{Programs: strings.Fields(`cmake ninja gcc g++ cc clang ruby bundle php composer dotnet
			docker psql mysql redis-cli sqlite3 jq curl protoc terraform`)},
		Caches: Caches{
			Folders: []string{"$HOME/.ccache", "$XDG_CACHE_HOME/ccache", "$CCACHE_DIR"},
			Litter:  Globs{".DS_Store", ".idea", ".vscode", "*.swp", "*~", "*.log", "*.o"},
		},
		Tests: Tests{Files: Patterns{`_spec\.rb$`}},
		Commands: Commands{
			Testers: Invocations{"ctest"}, Interpreters: Invocations{"ruby", "perl", "php"}, Wrappers: []string{"bundle exec"},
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
