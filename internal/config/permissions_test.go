package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadPermissions(t *testing.T, text string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestPermissionLevels(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "read=allow edit=allow terminal=allow mcp__db__query=ask",
		`{"permissions": {"*": "deny", "read": "allow", "bash": "allow"}}`:                                 "read=allow grep=deny terminal=allow mcp__db__query=deny",
		`{"permissions": {"*": "allow", "bash": "ask"}}`:                                                   "terminal=ask mcp__db__query=ask",
		`{"permissions": {"bash": "deny", "terminal": "allow"}}`:                                           "bash=deny terminal=allow",
		`{"permissions": {"read": "deny", "edit": "ask"}}`:                                                 "grep=deny list=allow delete=ask move=ask write=allow",
		`{"permissions": {"write": "deny", "delete": "allow"}}`:                                            "delete=allow move=deny",
		`{"permissions": {"delete": "deny"}}`:                                                              "move=deny edit=allow",
		`{"autoApproval": {"fileEdits": false}, "permissions": {"edit": "allow"}}`:                         "edit=allow write=ask delete=ask move=ask read=allow",
		`{"autoApproval": {"fileEdits": true}, "permissions": {"*": "ask"}}`:                               "edit=allow bash=ask",
		`{"autoApproval": {"fileEdits": true}, "permissions": {"*": "deny"}}`:                              "edit=deny",
		`{"approvalTiers": {"run_command": "confirm", "read_file": "confirm"}}`:                            "bash=ask terminal=ask read=ask grep=ask",
		`{"approvalTiers": {"rewrite_file": "auto", "create_file_or_folder": "confirm"}}`:                  "write=ask",
		`{"approvalTiers": {"edit_file": "notify", "new_tool": "auto"}, "permissions": {"*": "ask"}}`:      "edit=allow write=ask",
		`{"approvalTiers": {"bash": "confirm", "web_fetch": "confirm"}, "permissions": {"bash": "allow"}}`: "bash=allow",
		`{"permissions": {"mcp__db__*": "allow", "mcp__db__drop*": "deny", "mcp__web": "allow"}}`:          "mcp__db__query=allow mcp__db__drop_all=deny mcp__web__get=allow mcp__webhook__get=ask",
	} {
		c, err := loadPermissions(t, text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for pair := range strings.FieldsSeq(want) {
			if tool, level, _ := strings.Cut(pair, "="); c.Permission(tool).Level != Level(level) {
				t.Errorf("%s: %s is %v, want %s", text, tool, c.Permission(tool), level)
			}
		}
	}
}

func TestMisspeltPermissions(t *testing.T) {
	for text, want := range map[string]string{
		`{"approvalTiers": {"run_comand": "confirm"}}`: `did you mean "run_command"?`,
		`{"approvalTiers": {"run_command": "confrm"}}`: `did you mean "confirm"?`,
		`{"permissions": {"bsh": "deny"}}`:             `did you mean "bash"?`,
		`{"permissions": {"run_command": "deny"}}`:     `here it is "bash"`,
		`{"permissions": {"mcp__db__[": "deny"}}`:      `not a valid pattern`,
	} {
		if _, err := loadPermissions(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
