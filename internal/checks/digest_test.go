package checks

import (
	"strings"
	"testing"

	"powermode/internal/session"
)

func TestDigestShowsTheWholeOfAShortTest(t *testing.T) {
	for name, heading := range map[string]string{
		"a.go": "func TestSum(t *testing.T) {", "a.rs": "    fn sums() {", "A.java": "    public void sums() throws Exception {",
		"a.py": "def test_sum():", "a.js": "  it('sums', () => {",
	} {
		f := newFolder(t, files{name: "unrelated\n" + heading + "\n" + repeated("setUp(%d)\n", 20) + "assert\n"})
		digest := Digest([]session.Check{f.run("echo " + name + ":23: wrong; false")}, nil, f.root, ".")
		if contains(t, digest, "2\t"+heading, "23\tassert"); strings.Contains(digest, "unrelated") {
			t.Errorf("more than the test is shown:\n%s", digest)
		}
	}
}

func TestDigestPrefersMorePlacesToLongerPassages(t *testing.T) {
	test := "func Test() {\n" + repeated("setUp(%d, 'a line of some forty letters')\n", 20) + "assert\n"
	f := newFolder(t, files{"a.go": test, "b.go": test, "c.go": test})
	digest := Digest([]session.Check{f.run("printf '%s.go:22: wrong\\n' a b c; false")}, nil, f.root, ".")
	if strings.Count(digest, "22\tassert") != 3 {
		t.Errorf("a place is missing:\n%s", digest)
	}
}

func TestRustErrorsAreWholeAmongWarnings(t *testing.T) {
	t.Parallel()
	needs(t, "cargo")
	f := newFolder(t, with(rustProject, files{"src/lib.rs": repeated("pub fn Loud%d() {}\n", 40) + repeated("pub fn f%[1]d() -> i32 { \"%[1]d\" }\n", 30)}))
	excerpt := f.run("cargo test").Excerpt
	contains(t, excerpt, "--> src/lib.rs:41:", "expected `i32` because of return type", "src/lib.rs:60:", "mismatched types", LogPrefix)
	if strings.Contains(excerpt, "Loud") || len(excerpt) > excerptSize {
		t.Errorf("%d bytes:\n%s", len(excerpt), excerpt)
	}
}

func TestErrorsAreListedWithoutWarningsOrEmptyGaps(t *testing.T) {
	f := newFolder(t, files{"a.c": "", "output": repeated("a.c:%d:1: warning: unused\n", 300) + repeated("a.c:%[1]d:1: error: no x%[1]d\nok\nok\n", 30)})
	listed, rest, _ := strings.Cut(f.run("cat output; false").Excerpt, "Other output:")
	if contains(t, listed, "no x0", "no x29"); strings.Contains(listed, "warning") || strings.Contains(rest, ":]\n"+gapMark) {
		t.Errorf("listed:\n%s\nthe rest:%s", listed, rest)
	}
}

func TestDigestFollowsAJavaTraceThroughHelpers(t *testing.T) {
	f := newFolder(t, files{
		"src/main/java/a/Util.java": "throws here\n", "src/main/java/b/Util.java": "a namesake\n", "src/test/java/a/CalcTest.java": "\ncalls it\n",
		"report": `<testsuite><testcase classname="a.CalcTest$Inner" name="adds"><error>java.lang.IllegalStateException
			at a.Util.lambda$run$0(Util.java:1)
			at org.other.Util.run(Util.java:1)
			at app//a.CalcTest$Inner.adds(CalcTest.java:2)</error></testcase></testsuite>`,
	})
	check := f.run("cp report out.xml")
	f.want(check, "junit", "failed a.CalcTest$Inner::adds @src/test/java/a/CalcTest.java:2")
	contains(t, Digest([]session.Check{check}, nil, f.root, "."), "(src/main/java/a/Util.java:1)", "other.Util.run(Util.java:1)", "1\tthrows here", "2\tcalls it")
}
