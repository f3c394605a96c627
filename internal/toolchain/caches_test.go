package toolchain

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestOutputs(t *testing.T) {
	files := fstest.MapFS{"Cargo.toml": {Data: []byte("[package]\nname = 'my-app'\n")}}
	for name := range strings.FieldsSeq(`dist/app.js node_modules/left/index.js node_modules/.cache/built env/pyvenv.cfg
		target/.rustc_info.json target/tmp/scratch target/debug/my-app target/debug/deps/libleft-01.rlib
		target/debug/incremental/my_app-02/query target/debug/.fingerprint/left-01/lib target/debug/.fingerprint/my-app-02/bin
		target/debug/build/left-03/output target/debug/build/my-app-04/out/made.rs
		target/wasm32/release/.fingerprint/left-05/lib target/wasm32/release/my-app.wasm`) {
		files[name] = &fstest.MapFile{}
	}
	for name, want := range map[string]string{
		"dist": "dist", "env": "", "node_modules": "node_modules/.cache",
		"target": "target/debug/.fingerprint/my-app-02 target/debug/build/my-app-04 target/debug/my-app target/tmp " +
			"target/wasm32/release/my-app.wasm",
	} {
		if got := strings.Join(Project{FS: files, Tracked: []string{"Cargo.toml"}}.Outputs(files, name), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
