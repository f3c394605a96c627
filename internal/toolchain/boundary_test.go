package toolchain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exceptions maps packages to the words that they may use.
var exceptions = map[string]string{
	"cmd/powermode":              ".npmrc ruff",     // examples in help texts
	"roles/tools":                ".go go",          // examples of a glob, for the model
	"internal/model/provider":    ".cpp",            // llama.cpp
	"internal/secrets":           ".npmrc .pypirc",  // secret whichever toolchains there are
	"internal/checks/checkstest": "goflags java",    // only tests use it
	"internal/repotest":          "java python3",    // likewise
	"runner/deliver":             "pre_commit_home", // the hook runner, whatever the project
}

// ecosystemWords lists what the toolchains call themselves, their files, their programs and their variables.
func ecosystemWords() map[string]bool {
	words := map[string]bool{}
	for _, t := range All() {
		if in(t.Name, "make shell others") { // which every ecosystem uses, or which are not supported
			continue
		}
		p, s := t.Packages, t.Sandbox
		for _, word := range slices.Concat(
			[]string{t.Name}, t.Extensions, p.Manifests, p.Locks, p.Folders, t.Tests.Dependencies, t.Output.Programs,
			slices.Collect(maps.Keys(t.Results.Runners)), t.Commands.Launchers, t.Commands.Variables,
			s.Secrets, s.Registries, s.RegistryVariables, s.CacheVariables, s.InstallVariables, s.ReadVariables, s.BesideBin,
		) {
			words[strings.ToLower(word)] = true
		}
	}
	return words
}

var (
	escape    = regexp.MustCompile(`\\[a-z]`)
	inLiteral = regexp.MustCompile(`[\w.-]*\w`)
	inName    = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
)

// namedIn lists the ecosystems' words in a file's strings, and in the names that it uses.
func namedIn(source string, words map[string]bool) (named []string, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	ast.Inspect(file, func(node ast.Node) bool {
		var found []string
		switch node := node.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.BasicLit:
			text := strings.ReplaceAll(escape.ReplaceAllString(strings.ToLower(node.Value), " "), `\`, "")
			found = append(found, strings.Trim(text, "\"`"))
			for i, word := range inLiteral.FindAllString(text, -1) {
				if i == 0 || word != "go" { // further on, it is English
					found = append(found, word, path.Ext(word), strings.TrimPrefix(word, "."))
				}
			}
		case *ast.Ident:
			if !in(node.Name, "Go TryGo") { // which start a goroutine
				// A node is as often a syntax tree's.
				found = slices.DeleteFunc(inName.FindAllString(node.Name, -1), func(part string) bool { return in(part, "node Node") })
			}
		}
		for _, word := range found {
			if word = strings.ToLower(word); words[word] {
				named = append(named, word)
			}
		}
		return true
	})
	slices.Sort(named)
	return slices.Compact(named), nil
}

func TestNoOtherPackageNamesAnEcosystem(t *testing.T) {
	module, words := os.DirFS("../.."), ecosystemWords()
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case in(name, ".git examples") && entry.IsDir() || path.Base(name) == "testdata":
			return fs.SkipDir
		case err != nil || path.Dir(name) == "internal/toolchain" || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return err
		}
		named, err := namedIn(Folder{module}.Text(name), words)
		named = slices.DeleteFunc(named, func(word string) bool { return in(word, exceptions[path.Dir(name)]) })
		if len(named) > 0 {
			t.Errorf("%s names %q; describe that in internal/toolchain, and ask there", name, named)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestNamedIn(t *testing.T) {
	for code, want := range map[string]string{
		`var a = "cargo test"`:                 "cargo",
		"var a = `^(go\\.mod|x)$|_test\\.py$`": ".py go.mod",
		`var a = "web/node_modules/"`:          "node_modules",
		`func isMavenRoot(goDir string)`:       "go maven",
		`var node = "let it go" // as pytest`:  "",
	} {
		if named, err := namedIn("package a\n"+code, ecosystemWords()); err != nil || strings.Join(named, " ") != want {
			t.Errorf("%s names %q, %v; want %q", code, named, err, want)
		}
	}
}
