package tools

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestArguments(t *testing.T) {
	const edits = `{"path":"a","old":null,"new":null,"edits":[{"old":"1","new":"b","all":true}]}`
	for input, want := range map[string]string{
		`{"path": "a", "edits": "[{\"old\": \"1\", \"new\": \"b\", \"all\": true}]"}`:              edits,
		`{"file_path": "a", "edits": {"oldText": 1, "new_string": "b", "replace_all": "True"}}`:    edits,
		`"{\"path\": \"a\", \"edits\": [{\"old\": \"1\", \"new\": \"b\", \"all\": true}]}"`:        edits,
		`{"path": "a", "old": "[1]", "new": "", "all": "", "mode": null, "description": "Remove"}`: `"old":"[1]","new":""}`,
		`{"path": "a", "edits": [{"search": "1", "replace": "b", "all": true}]}`:                   edits,
		`{"path": "a", "old": "b", "search": "c"}`:                                                 `unknown parameter "search"`,

		`{"path": "a", "file": "b"}`:  `unknown parameter "file"`,
		`{"new_path": "a"}`:           `unknown parameter "new_path"`,
		`{"path": "a", "new": 1.10}`:  `"new" cannot be a number`,
		`{"path": "a", "all": "one"}`: `"all" cannot be a string`,
		`["a"]`:                       "one JSON object",
	} {
		args, err := Arguments[editArgs](input)
		got, _ := json.Marshal(args)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s gave %s, want %s", input, got, want)
		}
	}
}

func reads[Args comparable](t *testing.T, input string, want Args) {
	t.Helper()
	if got, err := Arguments[Args](input); got != want || err != nil {
		t.Errorf("%s gave %+v, %v", input, got, err)
	}
}

func TestOtherAgentsParameters(t *testing.T) {
	reads(t, `{"path": "a", "view_range": [2, -1]}`, readArgs{Path: "a", Start: 2, End: -1})
	reads(t, `{"path": "a", "view_range": "[2, 3]"}`, readArgs{Path: "a", Start: 2, End: 3})
	reads(t, `{"path": "a", "file_text": "b"}`, writeArgs{Path: "a", Content: "b"})
	reads(t, `{"query": "a"}`, grepArgs{Pattern: "a"})
	reads(t, `{"search": "a"}`, grepArgs{Pattern: "a"})
	reads(t, `{"query": "*.go"}`, globArgs{Pattern: "*.go"})
	for input, valid := range map[string]bool{`{"findings": []}`: true, `{"summary": "Fine."}`: false, `{}`: false} {
		if _, err := Arguments[findingsArgs](input); (err == nil) != valid {
			t.Errorf("%s gave %v", input, err)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"file_path": "a", "edits": "[{\"old\": 1}]", "offset": "2", "limit": 3}`)
	f.Fuzz(func(_ *testing.T, input string) {
		_, _ = Arguments[editArgs](input)
		_, _ = Arguments[readArgs](input)
	})
}
