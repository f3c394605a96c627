package toolchain

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"powermode/internal/parse"
)

func init() {
	const unreachable = "(failed to download|failed to get `\\S+` as a dependency)"
	manifest := []string{"Cargo.toml"}
	Register(Toolchain{
		Name: "rust", Order: 40, Extensions: []string{".rs"},
		Detect: detectCargo, Syntax: map[string]SyntaxCheck{".rs": checkRust},
		Lint: func(dir Folder) []string {
			return []string{dir.Linter("Cargo.toml", "cargo", "clippy --all-targets --message-format=short")}
		},
		Packages: Packages{
			Manifests: manifest, Locks: Globs{"Cargo.lock"}, Sources: Globs{"*.rs"}, VendorRecords: []string{"Cargo.lock"},
			CachedOnly: []string{"CARGO_NET_OFFLINE=true"},
			Uncached:   Patterns{unreachable, `offline mode`},
			Symptoms:   Patterns{unreachable, `offline mode|--offline`}, Unreachable: Patterns{"^error: " + unreachable},
			Install: always("cargo fetch"), Update: updateCargo,
		},
		Results: Results{
			Probes: probes("rust"), Reader: func(found Found, _ Tree, _ string) Reader { return &cargoTest{found: found} },
			Runners: map[string]Runner{
				"cargo":   {Select: selectCargo, FailureCode: 101, SilentBuild: true},
				"nextest": {Reports: []string{"nextest/*"}, FailureCode: 100, SilentBuild: true},
			},
		},
		Output: Output{
			Frames:   Patterns{`^note: .*RUST_BACKTRACE.*\n?`, `^ +\d+: .*\n +at /rustc/.*\n?`},
			Headings: Patterns{`^(pub\S* )?(async )?fn `},
			Compilers: []Compiler{{
				Failed:    "error: could not compile `",
				Starts:    func(line string) bool { return strings.HasPrefix(line, "error") },
				Continues: func(line string) (string, bool) { return line, strings.TrimSpace(line) != "" },
			}},
			Programs: []string{"cargo", "rustc", "clippy"}, NoProgram: Patterns{`error: no such command: .(\w+).`},
			Needed: manifest,
		},
		Caches: cargoCaches,
		Tests: Tests{
			Files: Patterns{`^tests\.rs$`}, FilesOnly: true, Dependencies: Globs{"Cargo.toml", "Cargo.lock"},
			Language: rustLanguage, Inline: rustInline, Graft: rustGraft, Modules: rustModules,
			Prefix: func(_ Tree, file string) string {
				return strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod") + "::"
			},
		},
		Commands: Commands{
			Testers: Invocations{"cargo test t nextest --test", "cargo-nextest"}, StopsEarly: cargoStopsEarly,
			Variables: []string{"RUSTFLAGS", "RUST_TEST", "CARGO_"},
			Tools: []Tool{
				{Commands: "cargo", Files: ".config/nextest.toml", Keys: `lib.test lib.doctest lib.harness package.autotests
					profile.{dev,test}.{debug-assertions,overflow-checks}
					config.{alias,env,profile} config.target.*.{runner,rustflags} config.build.rust*`},
				{Commands: "clippy", Files: "clippy.toml .clippy.toml", Keys: "lints workspace.lints"},
				{Commands: "rustfmt fmt", Files: "rustfmt.toml .rustfmt.toml"},
			},
			Readers: map[string]func(string) Settings{
				"Cargo.toml": tables(parse.TOML, ""), ".cargo/config{,.toml}": tables(parse.TOML, "config/"),
			},
			Libraries: []string{"pretty_assertions", "insta"},
		},
		Sandbox: Sandbox{
			Home: strings.Fields(".cargo .rustup .cache/sccache"),

			Secrets:        []string{".cargo/credentials.toml?*", ".cargo/config.toml?*", ".cargo/*.bak"},
			Registries:     []string{".cargo/config", ".cargo/config.toml", ".cargo/credentials", ".cargo/credentials.toml"},
			CacheVariables: []string{"CARGO_HOME", "CARGO_TARGET_DIR"}, ReadVariables: []string{"RUSTUP_HOME"},
			Moved: map[string]string{".cargo": "CARGO_HOME"}, Own: []string{".cargo", ".cargo/registry"},
			Fresh: []string{".cargo/registry/src", ".cargo/.global-cache", ".cargo/.package-cache*"},
			Downloads: map[string][]string{
				".cargo/registry/cache": manifest, ".cargo/registry/index": manifest, ".cargo/git": manifest,
			},
			Archives: Globs{"*.crate", "*.pack"},
			// Cargo would take programs that have the original's path built in for fresh.
			StaleFolders: Marks{{Holds: ".rustc_info.json"}},
		},
	})
}

func detectCargo(dir Folder) string {
	if strings.Contains(dir.Text("Cargo.toml"), "[workspace]") {
		return "cargo test --workspace"
	}
	return dir.If("Cargo.toml", "cargo test")
}

func checkRust(_ string, text []byte, run Program) string {
	heading, place, found := strings.Cut(run([]string{"rustfmt", "--edition=2021", "--color=never"}, text), "--> <stdin>:")
	if !found {
		return ""
	}
	line, _, _ := strings.Cut(place, ":")
	problem, _, _ := strings.Cut(heading, "\n")
	return fmt.Sprintf("line %s: %s", line, strings.TrimPrefix(problem, "error: "))
}

func updateCargo(p Project, r *Refetch, _ string, _ Change) error {
	for name, data := range r.Files {
		if path.Ext(name) == ".rs" {
			continue
		}
		if err := p.refuseAdded(name, data, cargoSources); err != nil {
			return err
		}
	}
	r.Command = "cargo fetch"
	if dir := p.nearest(r.Dir, "Cargo.lock"); dir != "" {
		r.Outputs = []string{path.Join(dir, "Cargo.lock")}
	}
	return nil
}

func cargoSources(data []byte) (sources []string) {
	const registry = "registry+https://github.com/rust-lang/crates.io-index"
	var document map[string]any
	if err := parse.TOML(bytes.TrimPrefix(data, []byte(byteOrderMark)), &document); err != nil {
		return []string{invalidTOML + err.Error()}
	}
	walk("", document, func(key, text string) {
		if key == "git" || key == "registry-index" || key == "source" && text != registry {
			sources = append(sources, text)
		}
	})
	return sources
}

func cargoStopsEarly(command []string, _ Tree, _ string) (where, remedy string) {
	if command[0] != "cargo" || slices.Contains(command, "--no-fail-fast") {
		return "", ""
	}
	return "at the first test target that fails", "add --no-fail-fast"
}
