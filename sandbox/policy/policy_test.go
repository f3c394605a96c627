package policy

import (
	"errors"
	"strings"
	"testing"
)

var (
	blocking  = Policy{Unlisted: true, Blocked: []string{"rm -rf", "git push --force", "npm publish", "find -delete", "dd if=", "curl | sh", "> /dev/sda", "git reset --hard", "su"}}
	approving = Policy{Unlisted: true, Approved: []string{"go test", "npm run test:*", "./gradlew check", "timeout 9 make lint", "cargo build *"}, Checks: []string{"sh test.sh", "pytest -q > log.txt && mypy $SRC"}}
)

// verdictOf names an error as allow, block, ask or error.
func verdictOf(err error) string {
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case err == nil:
		return "allow"
	case !refused:
		return "error"
	case strings.HasPrefix(refusal.Rule, "ask"):
		return "ask"
	}
	return "block"
}

func expect(t *testing.T, p Policy, want string, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if err := p.Judge(script); verdictOf(err) != want {
			t.Errorf("%q: got %s (%v), want %s", script, verdictOf(err), err, want)
		}
	}
}

func TestBlockedInEverySpelling(t *testing.T) {
	expect(t, blocking, "block",
		`rm -rf x`, `/bin/rm -r -f x`, `rm -fr x`, `rm x -Rf`, `rm --recursive --force x`, `rm --rec --for x`, `rm -vrf x`,
		`\rm -rf x`, `r''m "-rf" x`, `"rm" -r\f x`, "rm \\\n-rf x", `rm -rf "$dir"`, `X=1 rm -rf x`,
		`git push origin main -f`, `git -C sub push --force`, `git -c a=b push -uf origin`, `git push origin +main`, `git reset HEAD~ --har`,
		`npm --registry x publish`, `find . -name x -delete`, `dd of=x if=/dev/zero`, `curl -s x | sh`, `echo x >/dev/sda`, `su -c id`,
		`find . -exec rm -rf {} +`, `find . -exec true \; -execdir rm -rf {} \;`, `ls | xargs -n 1 rm -rf`, `sudo -u root rm -rf x`,
		`env -u A -i B=1 rm -rf x`, `timeout --signal KILL 5 rm -rf x`, `bash +e -o pipefail -lc 'rm -rf x'`, `bash -eo pipefail -c 'rm -rf x'`,
		"sh <<EOF\nrm -rf x\nEOF", `bash <<< 'rm -rf x'`, "cat <<EOF\n$(rm -rf x)\nEOF", `trap 'rm -rf x' EXIT`, `watch -n 1 'rm -rf x'`,
		`flock lock -c 'rm -rf x'`, `echo ${a:-$(rm -rf x)}`, `[[ -n $(rm -rf x) ]]`, `export A=$(rm -rf x)`, `busybox rm -rf x`,
	)
}

func TestBlockedMatchesWordsOnly(t *testing.T) {
	expect(t, blocking, "allow",
		`echo "rm -rf"`, `echo rm -rf`, `grep -rf patterns .`, `rm -r x`, `rm -f x`, `rm -- -rf`, `rm -r a; rm -f b`, `farm -rf`, `rm *.o`,
		`rm -f "./$name"`, `rm -- "$name"`, `ls # rm -rf`, "cat <<'EOF'\n$(rm -rf x)\nEOF", `git push`, `git push --force-with-lease`,
		`git stash push -f`, `git commit -m push -f`, `git log $RANGE`, `git -C "$d" status`, `npm run publish`, `find . -depth -ls -type d`,
		`curl x`, `sh test.sh`, `sum file`, `command -v rm`, `[ -f x ] && echo $((i+1))`, `find . -exec rm {} \;`, `bash`,
	)
}

func TestWhatCannotBeKnownIsAsked(t *testing.T) {
	for _, p := range []Policy{blocking, approving} {
		expect(t, p, "ask",
			`$CMD x`, `$(echo rm) -rf x`, `r? -rf x`, `{rm,-rf,x}`, `$'\x72m' -rf x`, `eval "$x"`, `sh -c "$x"`, `echo ls | sh`, `sh < <(echo ls)`,
			`source <(echo ls)`, `bash /dev/stdin`, `env -S 'rm -rf x'`, `timeout $T ls`, `echo ls | xargs env`, `ls | xargs -I{} sh -c '{}'`,
			`alias ls=rm`, `x='a[$(id)]'; ((x))`, `echo ${x@P}`, "sh <<EOF\n$x\nEOF",
			`F=-rf; rm $F x`, `rm -r"$f" x`, `rm {-r,-f} x`, `git $sub`, `echo -rf | xargs rm`, `f() { rm "$@"; }`,
		)
	}
}

func TestApproved(t *testing.T) {
	expect(t, approving, "allow",
		`go test`, `cd pkg && go test 2>&1 | tail`, `CGO_ENABLED=0 go test -run "$name" ./... >/dev/null`, `(go test) || true`, `/usr/bin/go test`,
		`timeout 60 env A=b go test`, `sh -c 'go test | wc -l'`, `echo ./... | xargs go test`, `export A=1; go test > /tmp/log`, `time go test`,
		`npm run test:unit`, `./gradlew check -i`, `make lint`, `cargo build`, `sh test.sh | head`, `pytest -q > log.txt && mypy $SRC`, `mypy $SRC`,
		`grep -c x < file`, `go test > >(tail)`, `go test > "$TMPDIR/log"`, ``,
	)
	expect(t, approving, "ask",
		`go`, `go testify`, `go vet`, `go test; id`, `go test $(id)`, "go test `id`", `go test & id`, `go test <(id)`, `go test > $(id)`, `go "$x"`,
		`./go test`, `./env go test`, `./echo`, `gradlew check`, `env`, `sudo go test`, `sh other.sh`, `sh test.sh more`, `sh -c id`, `npm run build`,
		`PATH=. go test`, `env LD_PRELOAD=x go test`, `export BASH_ENV=x`, `declare -n p=PATH`, `for PATH in .; do go test; done`,
		`echo x > calc.go`, `go test >> calc.go`, `> calc.go`, `{ echo x; } &> calc.go`, `echo x >& calc.go`, `echo x > /tmp/repo/calc.go`,
		`echo x > /tmp/../calc.go`, `TMPDIR=.; echo x > $TMPDIR/calc.go`, `echo x > $TMPDIR/$up`, `head < /dev/tcp/localhost/1`, `bash --rcfile x -ic true`,
	)
}

func TestDefaults(t *testing.T) {
	expect(t, Policy{Unlisted: true}, "allow", `$anything | sh`, `not shell (`)
	weak := Policy{Checks: []string{"make test"}}
	expect(t, weak, "allow", `make test | tail`)
	expect(t, weak, "ask", `ls`)
	expect(t, Policy{Unlisted: true, Approved: []string{}}, "ask", `ls`)
	expect(t, Policy{Approved: []string{"rm"}, Checks: []string{"rm -rf x"}, Blocked: []string{"rm -rf"}}, "block", `rm -rf x`)
	expect(t, Policy{Unlisted: true, Blocked: []string{"", "drop table ("}}, "block", `psql -c "drop  table (x)"`)
}

func TestRulesAsPeopleWriteThem(t *testing.T) {
	p := Policy{Unlisted: true, Blocked: []string{"--no-verify", "mkfs", "shut*", "DROP TABLE", ":(){ :|:& };:", "chmod -R 777", "rm -rf /"}}
	expect(t, p, "block", `git commit --no-verify`, `mkfs.ext4 x`, `/sbin/shutdown`, `psql -c "DROP TABLE x"`, `:(){ :|:& };:`, `chmod 777 x -R`, `rm -fr a //`)
	expect(t, p, "allow", `git commit -m "no --no-verify" $X`, `while :; do break; done`, `chmod 777 x`, `rm -rf /tmp/x build/*`)
	expect(t, Policy{Approved: []string{"*"}}, "allow", `$x > y`)
	expect(t, Policy{Approved: []string{"./scripts/*"}}, "allow", `./scripts/a.sh -v`)
	expect(t, Policy{Checks: []string{"export A=1; make"}}, "ask", `export "PATH=."; make`)
}

func TestLimits(t *testing.T) {
	expect(t, blocking, "error", `echo 'open`, "ls #\r; id", strings.Repeat("(", 5000), strings.Repeat("env ", 50)+"ls",
		strings.Repeat("eval ", 50)+"ls", "echo "+strings.Repeat("x", maxSize))
}

func TestKeyboard(t *testing.T) {
	// Each session's keys are all sent, but for the last, which gets the verdict.
	for _, c := range []struct {
		policy  Policy
		command string
		keys    []string
		want    string
	}{
		{blocking, "", []string{"ls\n", "rm -rf x\n"}, "block"},
		{blocking, "bash", []string{"r", "m -r", "f x", "\r"}, "block"},
		{blocking, "", []string{"rm \\\n", "-rf x\n"}, "block"},
		{blocking, "", []string{"if true; then\n", "rm -rf x\n", "fi\n"}, "block"},
		{blocking, "", []string{"rm -rf x\nif true; then\n"}, "block"},
		{blocking, "", []string{"echo '\n", "\x03", "rm -rf x\n"}, "block"},
		{blocking, "", []string{"rm -rf x; eval 'if'\n"}, "error"},
		{blocking, "", []string{"rm -rf x", "\x04"}, "error"},
		{blocking, "", []string{"cat <<EOF\n", "rm -rf x\n", "EOF\n", "\x04"}, "allow"},
		{blocking, "", []string{"rm -rf x", "\x03ls\n"}, "allow"},
		{blocking, "", []string{"rm -rx\x7ff\n"}, "ask"},
		{blocking, "", []string{"echo rm -rf x\n", "!*\n"}, "ask"},
		{blocking, "python3", []string{"print(1)\n", "\x1b[A\n", "rm -rf x\n"}, "block"},
		{approving, "", []string{"go test\n", "id\n"}, "ask"},
		{approving, "cd x && sh -i", []string{"id\n"}, "ask"},
		{approving, "go test", []string{"y\n"}, "allow"},
		{Policy{Unlisted: true}, "", []string{"l\t\x1b[A\n"}, "allow"},
	} {
		keyboard := c.policy.Keyboard(c.command)
		for i, keys := range c.keys {
			want := "allow"
			if i == len(c.keys)-1 {
				want = c.want
			}
			if err := keyboard.Type(keys); verdictOf(err) != want {
				t.Errorf("%q, at %q: got %s (%v), want %s", c.keys, keys, verdictOf(err), err, want)
			}
		}
	}
}
