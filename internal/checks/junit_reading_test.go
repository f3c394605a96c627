package checks_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"powermode/internal/checks/checkstest"
	"powermode/internal/session"
)

func reportSaying(message string) string {
	return `<testsuite name="s"><testcase name="é"><failure>` + message + `</failure></testcase><testcase name="b"/></testsuite>`
}

func TestJUnitThatIsNotQuiteXML(t *testing.T) {
	t.Parallel()
	declared := func(version, encoding string) string {
		return `<?xml version="` + version + `" encoding="` + encoding + `"?>` + reportSaying("red")
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, mark).NewEncoder().String(declared("1.0", "UTF-16"))
		checkstest.Must(t, err)
		return text
	}
	for name, c := range map[string]struct{ report, message string }{
		"escape":           {reportSaying("\x1b[31mred\x1b[0m"), "red"},
		"escape in CDATA":  {reportSaying("<![CDATA[\x1b[31mred]]>"), "red"},
		"references":       {reportSaying("&#27;[31m&#114;ed&#x1B;[0m &#60;&#0;&#xFFFF;"), "red <\uFFFD\uFFFD"},
		"controls":         {reportSaying("a\x00\x08b"), "a\uFFFD\uFFFDb"},
		"invalid UTF-8":    {reportSaying("a\xffb"), "a\uFFFDb"},
		"byte order mark":  {"\uFEFF" + declared("1.0", "utf-8"), "red"},
		"UTF-16":           {utf16(unicode.LittleEndian, unicode.UseBOM), "red"},
		"UTF-16, no mark":  {utf16(unicode.BigEndian, unicode.IgnoreBOM), "red"},
		"falsely UTF-16":   {declared("1.0", "UTF-16"), "red"},
		"unknown encoding": {declared("1.0", "ANSI"), "red"},
		"XML 1.1":          {declared("1.1", "UTF-8"), "red"},
	} {
		t.Run(name, func(t *testing.T) {
			f := checkstest.New(t, files{"report": c.report})
			check := f.Run("cp report out.xml")
			f.Want(check, "junit", "failed s::é\npassed s::b")
			if len(check.Tests) > 0 && check.Tests[0].Message != c.message {
				t.Errorf("message %q, want %q", check.Tests[0].Message, c.message)
			}
		})
	}
}

func TestUnreadableResultsFail(t *testing.T) {
	t.Parallel()
	const start = `<testsuite name="s"><testcase name="a"/>`
	for name, c := range map[string]struct{ command, file, cause string }{
		"cut between tests": {"echo '" + start + "' >out.xml", "out.xml", "unexpected EOF"},
		"cut in a test":     {"echo '" + start + "<testcase><fail' >out.xml", "out.xml", "unexpected EOF"},
		"empty":             {": >junit.xml", "junit.xml", "no test suite"},
		"too large":         {"echo '" + start + "</testsuite>' >out.xml; truncate -s 65M out.xml", "out.xml", "larger than 64 MiB"},
		"locked":            {"echo '" + start + "</testsuite>' >out.xml; chmod 0 out.xml", "out.xml", "permission denied"},
		"probe's report":    {"echo '" + start + `' >"$POWERMODE_PROBES/pytest.xml"`, "pytest.xml", "unexpected EOF"},
		"probe's record":    {`printf '{"name": "a", "outc' >>"$POWERMODE_RESULTS"`, "powermode-probes/results", "outc"},
		"probes removed":    {`rm -r "${POWERMODE_PROBES:?}"`, "powermode-probes/results", "removed"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "locked" && os.Geteuid() == 0 {
				t.Skip("root opens any file")
			}
			check := checkstest.New(t, files{"a.py": ""}).Run(c.command)
			at := slices.IndexFunc(check.Tests, func(test session.Test) bool { return test.ID() == c.file+"::(suite)" })
			if at < 0 || check.ExitCode != 0 || check.Green() {
				t.Fatalf("%+v", check)
			}
			checkstest.Contains(t, check.Tests[at].Message, c.file, c.cause)
		})
	}
	f := checkstest.New(t, nil)
	f.Want(f.Run(": >empty.xml; echo '<project><a' >report.xml; echo '<site>' >big.xml; truncate -s 65M big.xml"), "", "")
}

func TestALongRecordIsRead(t *testing.T) {
	t.Parallel()
	checkstest.Needs(t, "pytest")
	check := checkstest.New(t, files{
		"test_a.py": "import pytest\n@pytest.mark.parametrize('a', [1], ids=['x' * 70000])\ndef test_a(a): assert False\n",
	}).Run("pytest || true")
	if len(check.Tests) != 1 || check.Green() || !strings.HasPrefix(check.Tests[0].Name, "test_a[xxx") {
		t.Errorf("%+v", check.Tests)
	}
}

func TestRetriedTests(t *testing.T) {
	t.Parallel()
	failed := func(name string) string { return `<testcase name="` + name + `"><failure message="no"/></testcase>` }
	passed := func(name string) string { return `<testcase name="` + name + `"/>` }
	const surefire = `<testcase name="b"><flakyFailure message="no"/></testcase>`
	for _, c := range []struct{ cases, exit, want, flaky string }{
		{failed("a") + failed("a") + passed("c") + passed("a"), "0", "passed s::a\npassed s::c", "a"},
		{failed("a") + passed("a") + surefire, "1", "failed s::a\npassed s::b", "b"},
		{failed("a") + failed("a"), "0", "failed s::a", ""},
		{passed("a") + failed("a"), "0", "passed s::a\nfailed s::a #2", ""},
		{failed("a") + passed("a") + failed("a"), "0", "failed s::a", ""},
		{failed("a") + `<testcase name="a"><skipped/></testcase>`, "0", "failed s::a", ""},
		{failed("a") + `<testcase name="a" file="other.sh"/>`, "0", "failed s::a\npassed s::a #2", ""},
	} {
		f := checkstest.New(t, files{"report": `<testsuite name="s">` + c.cases + "</testsuite>"})
		check, flaky := f.Run("cp report out.xml; exit "+c.exit), ""
		f.Want(check, "junit", c.want)
		for _, test := range check.Tests {
			if test.Flaky {
				flaky += test.Name
			}
		}
		if flaky != c.flaky {
			t.Errorf("%s: flaky %q, want %q", c.cases, flaky, c.flaky)
		}
	}
}
