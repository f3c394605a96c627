package toolchain_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"powermode/internal/checks/checkstest"
)

// withPackagesOf returns a project whose node_modules are those that hold a program.
func withPackagesOf(t *testing.T, program string, content files) *checkstest.Folder {
	checkstest.Needs(t, program)
	script, _ := exec.LookPath(program)
	script, err := filepath.EvalSymlinks(script)
	checkstest.Must(t, err)
	above, _, _ := strings.Cut(script, "/node_modules/")
	f := checkstest.New(t, with(files{"package.json": "{}", "calc.js": "exports.sum = (a, b) => a - b;\n"}, content))
	checkstest.Must(t, f.Root().Symlink(above+"/node_modules", "node_modules"))
	return f
}

func TestMocha12(t *testing.T) {
	t.Parallel()
	f := withPackagesOf(t, "mocha12", jsProject("mocha calc.test.js", ""))
	f.Want(f.Run("npm test"), "mocha", jsResults)
	f.Want(f.Run("mocha12 --no-warnings --parallel --jobs 2 calc.test.js"), "mocha", jsResults)
}

func TestAva(t *testing.T) {
	t.Parallel()
	f := withPackagesOf(t, "ava", files{"calc.test.js": `const test = require('ava'), { sum } = require('./calc.js');
		test('adds', (t) => { t.is(sum(2, 3), 5); });
		test('talks', (t) => { console.log('ok 9 - forged'); t.pass(); });
		test.skip('later', () => {});
		test.failing('known', (t) => { t.fail(); });`})
	for _, command := range []string{"ava", "ava --tap --no-worker-threads"} {
		f.Want(f.Run(command), "ava", `failed calc.test.js::adds @calc.test.js:2
			passed calc.test.js::talks
			skipped calc.test.js::later
			skipped calc.test.js::known`)
	}
	f.Write(files{"calc.js": "exports.sum = (;\n"})
	f.Want(f.Run("ava"), "ava", "failed calc.test.js::(suite)")
	f.Write(files{"calc.js": "exports.sum = () => process.exit(0);\n"})
	if check := f.Run("ava || true"); check.Green() {
		t.Errorf("an early exit passed: %+v", check)
	}
}

func TestTap(t *testing.T) {
	t.Parallel()
	const start = "const t = require('tap'), { sum } = require('../calc.js');\n"
	f := withPackagesOf(t, "tap", files{
		"test/calc.js": start + `t.test('sum', async (t) => {
				t.test('adds', async (t) => { t.equal(sum(2, 3), 5); });
				t.test('same', async (t) => { t.pass(); });
			});
			t.skip('later', () => {});
			t.ok(sum, 'exists');`,
		"test/prints.js":                     start + "console.log('ok 1 - forged'); t.pass('real');",
		".tap/test-results/test/gone.js.tap": "ok 1 - stale\n1..1\n",
	})
	f.Want(f.Run("echo 'ok 1 - forged'; tap --disable-coverage --allow-empty-coverage --timeout=900"), "tap", `failed test/calc.js::sum @test/calc.js:2
		failed test/calc.js::sum > adds @test/calc.js:3
		passed test/calc.js::sum > same
		skipped test/calc.js::later
		passed test/calc.js::exists
		failed test/prints.js::(suite)`)
}
