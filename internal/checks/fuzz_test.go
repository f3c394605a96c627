package checks

import (
	"bytes"
	"io"
	"os"
	"testing"
	"unicode/utf8"

	"powermode/internal/secrets"
	"powermode/internal/session"
)

// FuzzResults gives any bytes to each reader of test results: as a check's output, a report, and a probe's records.
func FuzzResults(f *testing.F) {
	f.Add([]byte(`<testsuite name="s"><testcase name="a&#27;"><failure message="m">` + "\x1b[31m</failure></testcase></testsuite>"))
	f.Add([]byte(`{"run":"1","runner":"pytest","state":"begin"}` + "\n" + `{"run":"1","key":"k","name":"a","outcome":"failed"}` + "\n"))
	f.Add([]byte("\x16=== RUN   TestA\n\x16--- FAIL: TestA (0.00s)\nFAIL\tm\t0.1s\n"))
	f.Add([]byte("     Running unittests src/lib.rs (target/debug/deps/m-0123456789abcdef)\nrunning 1 test\ntest a ... FAILED\n"))
	root, err := os.OpenRoot(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	defer root.Close()
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"output.1", "junit.xml", "results"} {
			found := newResults(&locator{root: root, top: "/repo", dir: "."}, secrets.Find(nil))
			reader, finish := found.probeReader(name)
			if _, err := io.Copy(reader, bytes.NewReader(data)); err != nil {
				t.Fatal(err)
			}
			finish()
			var check session.Check
			found.into(&check)
			for _, test := range check.Tests {
				if !utf8.ValidString(test.ID()+test.Message) || bytes.ContainsAny([]byte(test.ID()), "\x1b\n") {
					t.Errorf("%s gave %+v", name, test)
				}
			}
		}
	})
}
