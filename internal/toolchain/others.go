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
			Folders:   []string{"$HOME/.ccache", "$XDG_CACHE_HOME/ccache", "$CCACHE_DIR"},
			Vendoring: []string{"composer.json", "Gemfile"},
			Litter:    Globs{".DS_Store", ".idea", ".vscode", "*.swp", "*~", "*.log", "*.o"},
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
			Home: strings.Fields(`.asdf .tool-versions .local/share/mise .config/mise .local/state/mise .cache/mise .proto
				.local/share/aquaproj-aqua .nix-profile .linuxbrew .ccache .cache/ccache .config/ccache
				.conan2/p .cache/vcpkg .cmake .cache/bazel .cache/bazelisk .platformio .espressif .rbenv
				.rvm .rubies .gem .local/share/gem .bundle/cache .composer/vendor
				.config/composer/vendor .cache/composer .phpenv .dotnet .nuget/packages .mix
				.hex/packages .pub-cache .ghcup .stack .cabal/packages .cabal/store .opam .swiftpm
				.cache/zig perl5 .plenv .luarocks .julia .terraform.d/plugin-cache`),
			BuiltFolders: append(named(`build _build .build builddir dist out target bin obj lib libs gen generated
				__generated__ .cache vendor deps _deps third_party external Pods CMakeFiles .deps .libs
				autom4te.cache build-aux vcpkg_installed .pio .dart_tool .zig-cache zig-out .stack-work
				dist-newstyle blib`),
				Marks{{Holds: "CACHEDIR.TAG"}, {Holds: "CMakeCache.txt"}, {Holds: "build.ninja"}}...),
			BuiltFiles: strings.Fields(`*.o *.lo *.a *.la *.so *.so.* *.dylib *.dll *.exe *.d *.gch *.wasm *.mo *.lock *.cmake
				*.m4 Makefile Makefile.in configure config.status config.h.in libtool stamp-h1
				CMakeCache.txt .tool-versions .ruby-version`),

			Secrets: strings.Fields(".pub-cache/credentials.json .stack/upload .dotnet/corefx/cryptography"),
			Checkouts: holding(`shims libexec/rbenv libexec/tfenv-exec asdf.sh Library/Homebrew Cellar bin/flutter
				emsdk.py .vcpkg-root share/spack`),
			ReadVariables: strings.Fields(`LD_LIBRARY_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH
				CMAKE_PREFIX_PATH CC CXX VCPKG_ROOT IDF_PATH ZEPHYR_BASE ZEPHYR_SDK_INSTALL_DIR ASDF_DIR
				ASDF_DATA_DIR MISE_DATA_DIR RBENV_ROOT GEM_HOME GEM_PATH BUNDLE_PATH DOTNET_ROOT NUGET_PACKAGES
				PERL5LIB PUB_CACHE HF_HOME`),
			CacheVariables: []string{"CCACHE_DIR"}, Fresh: []string{".ccache"}, Kept: []string{".cache/huggingface"},
			PathFolders: Marks{{Holds: "CMakeCache.txt"}, {Holds: "build.ninja"}},
		},
	})
}
