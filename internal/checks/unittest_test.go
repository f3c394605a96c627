package checks

import (
	"strings"
	"testing"
)

var unittestProject = files{
	"calc.py":           "def add(a, b):\n    return a - b\n",
	"tests/__init__.py": "",
	"tests/test_calc.py": `import io, unittest, calc
class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(calc.add(2, 0), 2)
    def test_cases(self):
        for b in (3, 0):
            with self.subTest(b=b):
                self.assertEqual(calc.add(2, b), 2 + b)
    def test_runs_tests(self):
        unittest.TextTestRunner(io.StringIO()).run(unittest.FunctionTestCase(self.fail))
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
if __name__ == "__main__":
    unittest.main()
`,
}

func TestUnittest(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	f := newFolder(t, unittestProject)
	for _, command := range []string{"python3 -m unittest", "python3 -m unittest discover -bs tests", "python3 -m tests.test_calc 2>/dev/null"} {
		check := f.run(command)
		f.want(check, "unittest", `passed tests/test_calc.py::Add::test_zero
			failed tests/test_calc.py::Add::test_cases @tests/test_calc.py:8
			passed tests/test_calc.py::Add::test_runs_tests
			skipped tests/test_calc.py::Add::test_later
			skipped tests/test_calc.py::Add::test_known`)
		contains(t, check.Excerpt, "(b=3)", "AssertionError: -1 != 5")
		if strings.Contains(check.Excerpt, "case.py") {
			t.Errorf("the excerpt has unittest's own frames:\n%s", check.Excerpt)
		}
	}
	f.want(f.run("python3 -c 'import unittest.mock'"), "", "")

	for _, c := range []struct{ calc, results string }{
		{"def add(:\n", "failed tests/test_calc.py::(suite)"},
		{"import os; os._exit(0)\n", "failed unittest::(suite)"},
		{"import os\ndef add(a, b): os._exit(0)\n", "failed tests/test_calc.py::Add::test_cases\nfailed unittest::(suite)"},
	} {
		f.write(files{"calc.py": c.calc})
		f.want(f.run("python3 -m unittest"), "unittest", c.results)
	}
}

func TestUnittestFixtureFails(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	f := newFolder(t, files{"test_a.py": "import unittest\ndef setUpModule(): 1/0\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"})
	check := f.run("python3 -m unittest || true")
	contains(t, check.Excerpt, "setUpModule", "ZeroDivisionError", "test_a.py:2")
}

func TestOwnSitecustomizeStillLoads(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	f := newFolder(t, files{"own/sitecustomize.py": "print('customised')\n"})
	contains(t, f.log(f.run("PYTHONPATH=$PYTHONPATH:own python3 -c pass")), "customised")
}
