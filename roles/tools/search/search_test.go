package search

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// searchTexts searches files named by their index.
func searchTexts(t *testing.T, expression string, keep int, texts ...string) Result {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	var paths []string
	for i, text := range texts {
		paths = append(paths, fmt.Sprint(i))
		if err := root.WriteFile(paths[i], []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	pattern, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Files(t.Context(), Source{View: root}, paths, pattern, keep)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// agreeWithRegexp compares a search with package regexp on each line.
func agreeWithRegexp(t *testing.T, expression, text string) {
	t.Helper()
	reference, err := regexp.Compile(expression)
	if err != nil || IsBinary([]byte(text)) {
		return
	}
	var got, want []int
	for i, line := range slices.Collect(strings.Lines(text)) {
		if reference.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	for _, line := range searchTexts(t, expression, len(text), text).Lines {
		got = append(got, line.Number)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %.300q: lines %.30v, want %.30v", expression, text, got, want)
	}
}

func randomText(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	operators := strings.Fields(`a b ab K s é É . .* + ? | ^ $ \b \B \w \s \r \n [^a] (a|b) (ab|Ké) (?i) (?m) \z \x{FFFD} {2}`)
	letters := []string{"a", "b", "ab", "A", "k", "K", "\u212A", "s", "ſ", "é", "É", " ", "\n", "\n", "\r\n", "\r", "\xff"}
	for range 2000 {
		agreeWithRegexp(t, randomText(random, operators, 6), randomText(random, letters, 60))
	}
}

func TestManyStatesAndManyBuffers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var text strings.Builder
	for text.Len() < 2*bufferSize {
		text.WriteString(randomText(random, []string{"a", "b"}, 60) + "\n")
	}
	agreeWithRegexp(t, "abababab", text.String())
	agreeWithRegexp(t, "[ax][ab]{13}$", text.String()[:bufferSize/8])
}

func TestKeepsTheFirstAndCountsAll(t *testing.T) {
	texts := slices.Repeat([]string{"x\ny\nx\n"}, 5*batchSize)
	texts[0] = strings.Repeat("-", 3*bufferSize) + "x"
	result := searchTexts(t, "x", 2*batchSize+1, texts...)
	first, last := result.Lines[0], result.Lines[len(result.Lines)-1]
	if result.Total != 2*len(texts)-1 || result.Files != len(texts) || last.Path != fmt.Sprint(batchSize) || last.Number != 3 {
		t.Errorf("%d matches in %d files, ending with %+v", result.Total, result.Files, last)
	}
	if !first.Clipped || !strings.HasSuffix(first.Text, "-x") || first.Column+len(first.Text) != len(texts[0]) {
		t.Errorf("the long line gave %+v", first)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`(?i)\bkey$|^$`, "a KEY\r\n\nmonkey")
	f.Fuzz(agreeWithRegexp)
}

// A sieve may only make a search faster, and must spare it most files.
func TestSieveChangesNoResult(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(9, 10)), t.TempDir()
	words := strings.Fields("parse PARSE Config é node_ 12 x ( . \x00")
	var paths []string
	for i := range sieveWorthy {
		text := strings.ReplaceAll(randomText(random, words[:len(words)-min(1, i%50)], 12), ".", "\n")
		if i == 7 {
			text = strings.Repeat("filler\n", bufferSize/3) + "parse12"
		}
		paths = append(paths, fmt.Sprintf("a%d/b%d/%d", i%3, i%5, i))
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, filepath.Dir(paths[i])), 0o777), os.WriteFile(filepath.Join(dir, paths[i]), []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(paths)
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	sieved := Source{View: root, Checkout: root, Sieve: &Sieve{}, Stable: func(string) bool { return true }}
	for _, expression := range []string{"x", "x", "parse12", "(?i)parseconfig", "éé", `Config\(|node_12`, "12", `[A-Z]\d`} {
		pattern, _ := Compile(expression)
		want, _ := Files(t.Context(), Source{View: root}, paths, pattern, 10_000)
		if got, _ := Files(t.Context(), sieved, paths, pattern, 10_000); !reflect.DeepEqual(got, want) || want.Total == 0 {
			t.Errorf("%s: %d matches, want %d", expression, got.Total, want.Total)
		}
	}
	absent, _ := Compile("absent")
	if opened := slices.DeleteFunc(paths, func(path string) bool { return !sieved.Sieve.filters[path].admits(absent.needles) }); len(opened) > sieveWorthy/10 {
		t.Errorf("%d files would be opened for a text that none has", len(opened))
	}
}
