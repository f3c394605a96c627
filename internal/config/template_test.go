package config

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestFilledPathsStayText has a real shell print random paths back, from each place that Fill accepts.
func TestFilledPathsStayText(t *testing.T) {
	pieces := []string{"a", " ", "'", `"`, `\`, "$HOME", "$(exit 9)", "`exit 9`", ";", "\n", "*", "~", "#", "{a,b}", "{{item}}", "é", "!", "=", "&"}
	task := Task{Verify: []string{
		`printf '<%s>' {{item}}`,
		`printf '<%s>' "{{item}}" # not {{item}}`,
		`printf '<%s>' '{{item}}'`,
		`x={{item}}; test -e "{{item}}" || printf '<%s>' "$x"`,
		`printf %s "$(printf '<%s>' {{item}})"`,
		`sh -c 'printf "<%s>" "$1"' sh {{item}}`,
	}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var item strings.Builder
		for range 1 + random.IntN(5) {
			item.WriteString(pieces[random.IntN(len(pieces))])
		}
		filled, err := task.Fill(Item, item.String())
		if err != nil {
			t.Fatal(err)
		}
		script := strings.Join(filled.Verify, "\n")
		if out, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil || string(out) != strings.Repeat("<"+item.String()+">", len(task.Verify)) {
			t.Errorf("%q: %v\n%s\nprinted %s", &item, err, script, out)
		}
	}
}

func TestFillRefusesWhatItCannotQuote(t *testing.T) {
	for _, command := range []string{
		`sh -c 'cat {{item}}'`, `/bin/bash -ec {{item}}`, `eval cat {{item}}`, `python3 -c "open('{{item}}')"`, "echo `cat {{item}}`",
		"cat <<EOF\n{{item}}\nEOF", `echo $'{{item}}'`, `echo \{{item}}`, `echo "${x:-{{item}}}"`, `echo "{{item}}`,
	} {
		task := Task{Verify: []string{command}}
		if _, err := task.Fill(Item, "a b"); err == nil {
			t.Errorf("%s took a path with a space", command)
		}
		if filled, err := task.Fill(Item, "a/b"); err != nil || filled.Verify[0] != strings.ReplaceAll(command, string(Item), "a/b") {
			t.Errorf("%s became %s: %v", command, filled.Verify, err)
		}
	}
}

func TestItems(t *testing.T) {
	files := []string{".github/ci.yml", "a/.keep", "a/b/c.yml", "a/d.yml"}
	for pattern, want := range map[ItemPattern][]string{
		"*": {"a"}, "a/*": {"a/b", "a/d.yml"}, "a/*/": {"a/b"}, "**/*.yml": {"a/b/c.yml", "a/d.yml"}, ".github/*": {".github/ci.yml"},
	} {
		if got := (Task{ForEach: []ItemPattern{pattern}}).Items(files); !slices.Equal(got, want) {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
}
