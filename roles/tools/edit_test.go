package tools

import (
	"strings"
	"testing"

	"powermode/roles/tools/match"
)

func TestLineNumbersAreTakenOutOnlyIfTheyAreTheLines(t *testing.T) {
	const table, text = "id\tname\n7\tbob\n9\tcarol\n", "a\nb\nc\n"
	for _, c := range []struct{ before, old, new, want string }{
		{table, "8\tbob\n", "8\trobert\n", ""},
		{table, "2\tbob\n", "2\trobert\n", ""},
		{table, "2\t7\tbob\n", "2\t7\trobert\n", "id\tname\n7\trobert\n9\tcarol\n"},
		{table, "2\t7\tbob\n", "7\trobert\n", "id\tname\n7\trobert\n9\tcarol\n"},
		{text, "2\tb\n3\tc", "2\tx", "a\nx\n"},
		{text, "2\tb\n4\tc", "2\tx", ""},
		{text, "1\tb", "1\tx", ""},
		{text, "9\tb", "9\tx", ""},
	} {
		got, places, _ := applyEdits([]byte(c.before), []match.Edit{{Old: c.old, New: c.new}})
		if string(got) != c.want || c.want != "" && !strings.Contains(places[0], "line numbers") {
			t.Errorf("%+v gave %q at %q", c, got, places)
		}
	}
	got, _, err := applyEdits([]byte(text), []match.Edit{{Old: "1\ta\n", New: ""}, {Old: "3\tc", New: "3\tx"}})
	if string(got) != "b\nx\n" {
		t.Errorf("after an earlier replacement, got %q, %v", got, err)
	}
}
