package main

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Every secret in these tests holds this word, and nothing else does.
const canaryWord = "kanarie"

// wantNoCanary looks in all that leaves a run: its requests, its streams, and its folder, base64 included.
func (p *project) wantNoCanary(r result) {
	p.t.Helper()
	texts := map[string]string{"stdout": r.stdout, "stderr": r.stderr}
	for _, request := range p.server.Requests() {
		texts["a request"] += request.String()
	}
	p.must(filepath.WalkDir(r.out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		texts[path] = string(data)
		return err
	}))
	encoded := regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*`)
	for place, text := range texts {
		for _, run := range encoded.FindAllString(text, -1) {
			decoded, _ := base64.StdEncoding.DecodeString(run)
			text += "\n" + string(decoded)
		}
		for line := range strings.Lines(text) {
			if strings.Contains(line, canaryWord) || strings.Contains(line, dummyKey) {
				p.t.Errorf("%s holds a secret: %.300q", place, line)
			}
		}
	}
}

func TestSecretsReachNoCommandAndNoReport(t *testing.T) {
	eachSandbox(t, confining, calcWithShell(files{".gitignore": "build/\n"}), func(t *testing.T, p *confined) {
		p.unaudited("the check is about what the sandbox withholds")
		header := base64.StdEncoding.EncodeToString([]byte("x-access-token:kanarie-of-the-checkout"))
		p.sh("git config http.extraheader 'AUTHORIZATION: basic " + header + "'")
		p.must(files{"build/notes": "kanarie-of-the-forge\nkanarie-of-the-checkout\n" + header + "\n" + dummyKey + "\n"}.write(p.repo))
		p.env = append(p.env, "GITHUB_TOKEN=kanarie-of-the-forge", "COPY=is kanarie-of-the-forge", "DATABASE_URL=postgres://u:kanarie-of-the-db@localhost/db",
			`TEST_TOKEN=kanarie "passed" <on>`, "TEST_KEY=-----BEGIN-----\nkanarie0000000000000000\nkanarie1111111111111111\n-----END-----", "PLAIN=visible",
			"PAYMENTS=sk_live_"+"kanarie0123456789", "BUS=Endpoint=sb://bus.invalid/;SharedAccessKey=kanarie0123456789=")
		p.script(`explorer: read {"path": "build/notes"}
		editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}
		verifier: bash {"command": "env; echo \"$TEST_KEY\" | cat -n; echo \"$TEST_TOKEN\" | base64"}`)
		task := p.task("verify: |\n  env; cat build/notes\n  test -z \"$GITHUB_TOKEN$COPY$PAYMENTS$BUS$DATABASE_URL$OPENAI_API_KEY\" -a -n \"$TEST_TOKEN\"\n  sh test.sh\n")
		r := p.powermode("run", task, "--json", "--env", "TEST_TOKEN", "--env", "TEST_KEY")
		r.want(t, 0, "passed/red_to_green")
		p.wantNoCanary(r)
		if asked := p.asked("verifier"); !strings.Contains(asked, "TEST_TOKEN=***") || !strings.Contains(asked, "PLAIN=visible") {
			t.Errorf("the command's environment was not shown, masked:\n%s", asked)
		}
	})
}

func TestSecretsProviderKeyIsNeverPassed(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.script(fixSum)
	p.env = append(p.env, "OTHER=Bearer "+dummyKey)
	for _, flag := range []string{"--env=OPENAI_API_KEY", "--setup-env=ANTHROPIC_API_KEY", "--env=OTHER"} {
		if r := p.powermode("run", p.task(calcTask), flag); r.exit != exitBadInput || !strings.Contains(r.stderr, "provider's key") {
			t.Errorf("%s: exit %d\n%s", flag, r.exit, r.stderr)
		}
	}
}

func TestSecretsInADiffAreNotCommitted(t *testing.T) {
	eachSandbox(t, confining, calcWithShell(nil), func(t *testing.T, p *confined) {
		p.env = append(p.env, "TEST_TOKEN=kanarie-0123456789")
		p.script(`debugger: bash {"command": "sed -i 's/ - / + /' calc.sh; echo \"# $TEST_TOKEN\" >>calc.sh; printf '\\0%s' $TEST_TOKEN >blob; touch \"f-$TEST_TOKEN\""}`)
		r := p.powermode("run", p.task(calcTask+"agent: debugger\nmaxIterations: 1\n"), "--env", "TEST_TOKEN")
		r.want(t, 1, "failed/max_iterations")
		p.wantNoCanary(r)
		// The patch keeps the work, and its compressed part has no secret either.
		got := p.sh("test -z \"$(git branch --list 'powermode/*')\"; git apply " + filepath.Join(r.out, "task", "changes.patch") + "; ls; cat blob calc.sh")
		if strings.Contains(got, canaryWord) || !strings.Contains(got, "$1 + $2") {
			t.Errorf("the patch gives\n%s", got)
		}

		p.sh("git checkout -q calc.sh; echo \"# $TEST_TOKEN\" >>test.sh")
		if r := p.powermode("run", p.task(calcTask)); r.exit != exitBadInput || !strings.Contains(r.stderr, "test.sh has an uncommitted change that adds") {
			t.Errorf("exit %d\n%s", r.exit, r.stderr)
		}
		if strings.Contains(p.sh("git cat-file --batch-all-objects --batch"), canaryWord) {
			t.Error("an object holds the secret")
		}
	})
}

func TestARunKilledWhileGitStoresAFileLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.sh("mkdir ../tmp; echo 'calc.sh filter=slow' >.git/info/attributes")
	// The filter runs while the changed file lies in a stage. It ends when the test's folder goes.
	p.sh(`git config filter.slow.clean 'if [ -n "$POWERMODE_CHECKOUT" ]; then touch ../waits; while [ -e ../waits ]; do sleep 0.1; done; fi; cat'`)
	p.env = append(p.env, "TMPDIR="+p.work+"/tmp")
	p.script(fixSum)
	victim := p.command(binary, "run", p.task(calcTask), "--out", p.work+"/killed")
	p.must(victim.Start())
	defer func() { _ = victim.Process.Kill() }()
	eventually(t, "the filter runs", func() bool { return p.sh("ls ../waits 2>/dev/null || true") != "" })
	p.must(victim.Process.Kill())
	_ = victim.Wait() // reports the kill
	p.sh("rm .git/info/attributes")
	p.powermode("run", "--verify", "true").want(t, 0, "unchanged")
	if left := p.sh("find ../tmp -mindepth 1"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestSecretsAlreadyCommittedAreLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{"db.conf": "postgres test-database-password\nleaked " + dummyKey + "\nport 1\n"})
	p.env = append(p.env, "PGPASSWORD=postgres", "DB_PASSWORD=test-database-password")
	p.script(`editor: read {"path": "db.conf"}
		editor: edit {"path": "db.conf", "old": "port 1", "new": "port 2"}
		editor: write {"path": "copy.conf", "content": "postgres test-database-password"}` + "\n" + fixSum)
	r := p.powermode("run", p.task(calcTask))
	r.want(t, 0, "passed/red_to_green")
	p.wantNoCanary(r)
	if asked := p.asked("editor"); !strings.Contains(asked, "1\tpostgres test-database-password\n2\tleaked ***") {
		t.Errorf("the Editor read\n%s", asked)
	}
	p.sh("git grep -q " + dummyKey + " powermode/task -- db.conf")
}

func TestSecretsFilesAreNotRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{".gitignore": "/.env\nconf/\nbuild/\n", "fixtures/.env": "MODE=tracked\n",
		".neuralinverseagent": `{"context": {"alwaysInclude": [".env", "conf/*.key", "link"]}}`})
	p.must(files{".env": "A=kanarie\n", "conf/tls.key": "kanarie\n", "build/app.js": "kanar-is-plain\n", "build/deep/tls.key": "kanarie\n", "id_rsa": "kanarie\n"}.write(p.repo))
	p.sh("ln -s .env link; ln -s conf folder; git add link folder; git commit -qm links")
	p.script(`explorer: say See .env:1-1, link:1 and conf/tls.key:1.
		editor: read {"path": ".env"}
		  and read {"path": "link"}
		  and read {"path": "folder/tls.key"}
		  and read {"path": "id_rsa"}
		  and grep {"pattern": "kan", "path": "link"}
		  and grep {"pattern": "kan", "path": "conf"}
		  and grep {"pattern": "kan", "path": "build"}
		  and grep {"pattern": "kan"}
		  and read {"path": "fixtures/.env"}
		editor: edit {"path": ".gitignore", "old": "/.env", "new": "/.none"}
		editor: edit {"path": ".env", "old": "A=", "new": "B="}
		editor: move {"path": ".env", "to": "plain"}
		editor: read {"path": "plain"}` + "\n" + fixSum)
	r := p.powermode("run", p.task("verify: echo 'conf/tls.key:1:1 and ./.env:1 and link:1'; sh test.sh\n"))
	r.want(t, 0, "passed/red_to_green")
	p.wantNoCanary(r)
	if asked := p.asked("editor"); !strings.Contains(asked, "MODE=tracked") || !strings.Contains(asked, "kanar-is-plain") {
		t.Errorf("ordinary files were not read:\n%s", asked)
	}
}

func TestSecretsForSetupOnly(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(t *testing.T, p *confined) {
		p.script(fixSum)
		p.unaudited("the check is about what the sandbox withholds")
		p.env = append(p.env, "NPM_TOKEN=kanarie-0123456789")
		task := p.task("setup: echo $NPM_TOKEN | grep 0123\nverify: test -z \"$NPM_TOKEN\" && sh test.sh\n")
		r := p.powermode("run", task, "--setup-env", "NPM_TOKEN")
		r.want(t, 0, "passed/red_to_green")
		p.wantNoCanary(r)
	})
}
