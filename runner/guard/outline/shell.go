package outline

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func defineShell(name, src string) (all []definition) {
	variant := syntax.LangBash
	if path.Ext(name) == ".bats" {
		variant = syntax.LangBats
	}
	file, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(src), name)
	if err != nil {
		return defineLines(src)
	}
	printer := syntax.NewPrinter(syntax.SingleLine(true))
	text := func(n syntax.Node) string {
		var b strings.Builder
		_ = printer.Print(&b, n) // a Builder takes all that is written
		return strings.TrimSpace(b.String())
	}
	if first, _, _ := strings.Cut(src, "\n"); strings.HasPrefix(first, "#!") {
		all = one(Statement, "", verbatim(first))
	}
	for _, statement := range file.Stmts {
		kind, title := Statement, ""
		switch command := statement.Cmd.(type) {
		case *syntax.TestDecl:
			kind, title = Test, strings.Trim(text(command.Description), `"'`)
		case *syntax.FuncDecl:
			if kind, title = Helper, text(&syntax.Word{Parts: []syntax.WordPart{command.Name}}); strings.HasPrefix(title, "test") {
				kind = Test
			}
		}
		all = append(all, one(kind, title, verbatim(text(statement)))...)
	}
	return all
}
