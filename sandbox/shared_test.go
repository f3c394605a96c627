package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestSharedScanSeesNewSecrets(t *testing.T) {
	options, shared := Options{Repo: t.TempDir(), Tracked: []string{"app/main.go"}}, new(Shared)
	if err := os.Mkdir(filepath.Join(options.Repo, "app"), 0o777); err != nil {
		t.Fatal(err)
	}
	shared.scanOf(options)
	if err := os.WriteFile(filepath.Join(options.Repo, "app/.env"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	taken := shared.scanned
	shared.scanned = taken.Add(time.Hour) // so that no folder has changed since
	if found := shared.scanOf(options).private; found != nil {
		t.Errorf("unchanged folders were read again, and hold %q", found)
	}
	shared.scanned = taken
	if found := shared.scanOf(options).private; !slices.Equal(found, []string{"app/.env"}) {
		t.Errorf("the secret files are %q", found)
	}
}
