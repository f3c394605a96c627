package plain

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"a ##[error]b":                     "a ## [error]b",
		"a ###vso[task.complete]":          "a ### vso[task.complete]",
		"#\x00#\x1b[0mvso[a]":              "## vso[a]",
		"##\u200bvso[a]":                   "## \u200bvso[a]",
		"##teamcity[buildStatus]":          "## teamcity[buildStatus]",
		"a\n \u00a0::error::b":             "a\n \u00a0: :error::b",
		"travis_fold:start:a":              "travis_fold :start:a",
		"--- a\n^^^ +++":                   " --- a\n ^^^ +++",
		"section_start:1:a\r\x1b[0K":       "section_start:1:a",
		"## Title [a]\n---\nstd::vec a##b": "## Title [a]\n---\nstd::vec a##b",
	} {
		if got := Inert(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
		encoded, _ := json.Marshal(text)
		var back string
		line := InertJSON(encoded)
		if err := json.Unmarshal(line, &back); err != nil || back != text || hashCommand().Match(line) {
			t.Errorf("%q in JSON gave %s", text, line)
		}
	}
}

func FuzzInert(f *testing.F) {
	f.Add("####vso[##[\n::")
	f.Fuzz(func(t *testing.T, text string) {
		got := "\n" + Inert(text)
		for _, command := range []string{"##[", "##vso", "##teamcity[", "\n::"} {
			if strings.Contains(got, command) {
				t.Errorf("%q holds %q", got, command)
			}
		}
	})
}
