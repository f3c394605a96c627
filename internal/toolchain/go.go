package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
)

func init() {
	// What the go command says when it cannot reach its proxy.
	unreachable := Patterns{`\S+@v\S+: (Get "|reading https?://|module lookup disabled)`, `go: download go\S+`}
	Register(Toolchain{
		Name: "go", Order: 10, Extensions: []string{".go"},
		Detect: detectGo, Lint: lintGo, Syntax: map[string]SyntaxCheck{".go": checkGo},
		Packages: Packages{
			Manifests: Globs{"go.mod"}, Locks: Globs{"go.sum"}, Sources: Globs{"*.go"},
			VendorRecords: []string{"vendor/modules.txt"},
			Symptoms:      unreachable, Unreachable: unreachable, Uncached: unreachable,
			Install: always("go mod download"), Update: updateGo,
		},
		Results: Results{
			Probes: probes("go"), Reader: newGoTest,
			Runners: map[string]Runner{"go": {Select: selectGo, Subtests: true}},
		},
		Output: Output{
			Frames:      Patterns{`^(created by )?(testing|runtime)\..*\n\t.*\n?`, `^panic\(.*\n\t.*\n?`},
			Headings:    Patterns{`^func `},
			Diagnostics: Patterns{`^vet: ` + FileName + `:(\d+)(?::(\d+))?(?::| -) +(.+)`},
			Programs:    []string{"go", "gofmt", "golangci-lint", "staticcheck", "gotestsum"},
			NoProgram:   Patterns{`exec: "(\S+)": executable file not found`},
		},
		// The probes keep go test from using the results in its cache.
		Caches: Caches{Folders: []string{
			"$GOCACHE", "$XDG_CACHE_HOME/go-build", "$GOMODCACHE", "$GOPATH/pkg", "$HOME/go/pkg", "$XDG_CACHE_HOME/staticcheck",
		}, Vendoring: []string{"go.mod"}},
		Tests: Tests{
			Files: Patterns{`_test\.go$`}, FilesOnly: true, Language: goLanguage, Dependencies: Globs{"go.mod", "go.sum"},
			Prefix: goPrefix, PerFolder: true, Certain: certainGoTests,
		},
		Commands: Commands{
			Testers: Invocations{"go test", "gotestsum"}, Interpreters: Invocations{"go run"}, OneDash: []string{"go"},
			FilterFlags: Patterns{`^--?(test\.)?(run|skip)(=|$)`}, StopFlags: Patterns{`^--?failfast$`},
			Variables: []string{"GOFLAGS"}, Linters: []string{"gofmt", "golangci-lint", "staticcheck"},
			Tools: []Tool{
				{Commands: "golangci-lint", Files: ".golangci.*"},
				{Commands: "staticcheck", Files: "staticcheck.conf"},
			},
			Readers:   map[string]func(string) Settings{"go.mod go.work": readReplacements},
			Libraries: []string{"testify", "go-cmp", "gomega", "ginkgo", "gotest.tools", "quicktest"},
		},
		Sandbox: Sandbox{
			Home: strings.Fields(`go/bin go/pkg/mod go/pkg/sumdb sdk .config/go .cache/go-build .cache/golangci-lint
				.cache/staticcheck .gvm .goenv`),
			BuiltFiles: strings.Fields("go.work go.work.sum *.pb.go *_gen.go zz_generated*.go"),

			Registries: []string{".config/go/env"}, Withheld: []string{"GOTMPDIR"},
			CacheVariables: []string{"GOPATH", "GOMODCACHE", "GOCACHE"}, ReadVariables: []string{"GOROOT"},
			BesideBin: []string{"go.env"}, Checkouts: Marks{{Holds: "pkg/tool"}},
			Moved: map[string]string{"go": "GOPATH", "go/pkg/mod": "GOMODCACHE"},
			Own:   []string{".config/go", "go", "go/pkg", "go/pkg/mod"},
			// Go unpacks what it needs from the downloads.
			Fresh: []string{".config/go/telemetry", "go/pkg/sumdb", "go/pkg/mod/*"}, Kept: []string{"go/pkg/mod/cache"},
			Downloads: map[string][]string{"go/pkg/mod/cache": {"go.mod"}}, Archives: Globs{"*.zip"},
			Adapt: adaptGo,
		},
	})
}

var (
	goModuleLine = lazy.Regexp(`(?m)^\s*module\s+"?([^\s"]+)`)
	goPlatform   = lazy.Regexp(`_(windows|darwin|linux|\w+bsd|js|wasm|arm|arm64|amd64|386)_test\.go$`)
)

func lintGo(dir Folder) []string {
	const everything = "run --max-issues-per-linter=0 --max-same-issues=0 ./..."
	linter := cmp.Or(dir.Linter(".golangci.*", "golangci-lint", everything), dir.Linter("go.mod", "go", "vet ./..."))
	return []string{dir.If("go.mod", linter)}
}

func checkGo(_ string, text []byte, _ Program) string {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return fmt.Sprintf("line %d: %s", list[0].Pos.Line, list[0].Msg)
	}
	return ""
}

func updateGo(p Project, r *Refetch, manifest string, _ Change) error {
	if p.tracks(r.Dir, "vendor/modules.txt") {
		return nil
	}
	// Only the proxy is asked, so that no host that the change names is.
	r.Command = `proxy=$(go env GOPROXY); export GOPROXY=${proxy%[,|]direct} GOVCS='*:off'; `
	if p.nearest(r.Dir, "go.work") != "" {
		r.Command += "go mod download"
	} else {
		// Unlike go mod tidy, this adds what the packages need and removes nothing.
		r.Command += "go list -mod=mod -e -deps -test ./... >/dev/null && go mod download"
	}
	r.Outputs = []string{manifest, path.Join(r.Dir, "go.sum")}
	return nil
}

// goModule returns the name that the go.mod in dir declares, or "".
func goModule(tree Tree, dir string) string {
	if match := goModuleLine().FindStringSubmatch(tree.Text(path.Join(dir, "go.mod"))); match != nil {
		return match[1]
	}
	return ""
}

// goPrefix gives the import path of a file's package, which is empty outside any module.
func goPrefix(base Tree, file string) string {
	root := base.Nearest(path.Dir(file), "go.mod")
	if module := goModule(base, root); module != "" {
		return path.Join(module, strings.TrimPrefix(path.Dir(file)+"/", root+"/")) + "::"
	}
	return "::"
}

// certainGoTests leaves out benchmarks and examples, and all of a file that not every build includes.
func certainGoTests(file string, source []byte, tests []string) []string {
	if goPlatform().MatchString(file) || strings.Contains("\n"+string(source), "\n//go:build ") {
		return nil
	}
	return slices.DeleteFunc(tests, func(test string) bool { return !strings.HasPrefix(test, "Test") })
}

func readReplacements(text string) Settings {
	all := Settings{}
	for line := range strings.Lines(text) {
		if from, to, ok := strings.Cut(line, "=>"); ok {
			module, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(from), "replace")), " ")
			all["replace/"+strings.Trim(module, `"`)] = strings.TrimSpace(to)
		}
	}
	return all
}

// adaptGo sets the caches, since `go env -w` may have named others.
func adaptGo(c Copy) ([]string, map[string]string) {
	if c.Home == "" {
		return nil, nil
	}
	gopath := c.Home + "/go"
	return []string{"GOPATH=" + gopath, "GOMODCACHE=" + gopath + "/pkg/mod", "GOCACHE=" + c.Home + "/.cache/go-build"}, nil
}
