package toolchain

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"powermode/internal/toolchain/outline"
)

func init() {
	Register(Toolchain{
		Name: "shell", Extensions: []string{".sh", ".bash", ".bats"},
		Syntax: map[string]SyntaxCheck{".sh": checkShell, ".bash": checkShell},
		Output: Output{Programs: []string{"shellcheck"}, Needed: Globs{"*.sh", "*.bash"}},
		Tests:  Tests{Files: Patterns{`\.bats$`}, Language: &outline.Language{Read: defineShell}},
		Commands: Commands{
			Testers: Invocations{"bats"}, Linters: []string{"shellcheck"},
			Tools: []Tool{{Commands: "shellcheck", Files: ".shellcheckrc"}},
		},
	})
}

func checkShell(_ string, text []byte, _ Program) string {
	_, err := syntax.NewParser().Parse(bytes.NewReader(text), "")
	if at, ok := errors.AsType[syntax.ParseError](err); ok {
		return fmt.Sprintf("line %d: %s", at.Pos.Line(), at.Text)
	}
	return "" // any other error is for another shell's dialect
}

func defineShell(name, src string) (all []definition) {
	variant := syntax.LangBash
	if path.Ext(name) == ".bats" {
		variant = syntax.LangBats
	}
	file, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(src), name)
	if err != nil {
		return outline.DefineLines(src)
	}
	printer := syntax.NewPrinter(syntax.SingleLine(true))
	text := func(n syntax.Node) string {
		var b strings.Builder
		_ = printer.Print(&b, n) // a Builder takes all that is written
		return strings.TrimSpace(b.String())
	}
	if first, _, _ := strings.Cut(src, "\n"); strings.HasPrefix(first, "#!") {
		all = outline.One(outline.Statement, "", outline.Verbatim(first))
	}
	for _, statement := range file.Stmts {
		kind, title := outline.Statement, ""
		switch command := statement.Cmd.(type) {
		case *syntax.TestDecl:
			kind, title = outline.Test, strings.Trim(text(command.Description), `"'`)
		case *syntax.FuncDecl:
			if command.Name == nil { // which the printer cannot take either
				return outline.DefineLines(src)
			}
			kind, title = outline.Helper, text(&syntax.Word{Parts: []syntax.WordPart{command.Name}})
			if strings.HasPrefix(title, "test") {
				kind = outline.Test
			}
		}
		all = append(all, outline.One(kind, title, outline.Verbatim(text(statement)))...)
	}
	return all
}
