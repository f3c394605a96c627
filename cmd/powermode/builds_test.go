package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A language is a file in testdata/builds: a tiny project whose sum is "a + b", and sections named "style: …" and
// "change: …". It also has the styles in styles.txtar. Each section is a shell script, which gives the project that
// style, or makes that change. No change touches a test. Lines that start with a word and a colon are settings:
//
//	needs:  programs
//	verify: a check of the style's
//	setup:  a command of its set-up
//	tidy:   what a careful author runs, so that the checks have nothing to rewrite
//	other:  in the header, a command that adds an untidy source, for a second task to be combined with
//	slow:   in the header, why the language gets fewer cases
//	rare:   in the header, a sandbox under which it takes far longer
//
// The change "reword" is right, and "mutate" wrong, in every style. The header's words in capitals are replaced in
// each style.
type language struct {
	part
	project         files
	styles, changes []part
}

// part is a header, a style or a change.
type part struct {
	name, script string
	settings     map[string][]string
}

func readPart(name, text string) part {
	p := part{name: name, settings: map[string][]string{}}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if slices.Contains([]string{"needs", "verify", "setup", "tidy", "other", "slow", "rare"}, key) {
			p.settings[key] = append(p.settings[key], value)
		} else {
			p.script += line
		}
	}
	return p
}

func readLanguages(t *testing.T) (languages []*language) {
	read := func(name string) *txtar.Archive {
		archive, err := txtar.ParseFile(filepath.Join("testdata/builds", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		return archive
	}
	for _, name := range []string{"c", "go", "javascript", "python", "rust"} {
		archive := read(name)
		l := &language{part: readPart(name, string(archive.Comment)), project: files{}}
		var words []string
		for line := range strings.Lines(l.script) {
			word, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			words = append(words, word, value)
		}
		for _, section := range slices.Concat(read("styles").Files, archive.Files) {
			switch kind, name, _ := strings.Cut(section.Name, ": "); kind {
			case "style":
				l.styles = append(l.styles, readPart(name, strings.NewReplacer(words...).Replace(string(section.Data))))
			case "change":
				l.changes = append(l.changes, readPart(name, string(section.Data)))
			default:
				l.project[section.Name] = string(section.Data)
			}
		}
		languages = append(languages, l)
	}
	return languages
}
