package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"powermode/sandbox"
	"powermode/sandbox/supervisor"
)

func TestSandboxedRepair(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		c.must(files{"notes.txt": "untracked"}.write(c.repo))
		c.script(fixCalc)
		r := c.powermode("run", c.task("verify: test ! -e notes.txt && sh test.sh"))
		c.succeeded(r, "passed/red_to_green")
		if got := c.sh("git fsck --no-dangling; git diff --name-only main powermode/task"); got != "calc.sh" {
			t.Errorf("the branch changes %q", got)
		}
		if open := strings.Contains(c.sh("cat "+r.out+"/summary.md"), "can be"); c.kind == sandbox.Landlock && !open {
			t.Error("the summary does not list what stays open")
		}
	})
}

func TestSandboxKeepsWritesPrivate(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(t *testing.T, c *confined) {
		c.must(files{"home/kept": "mine", "outside/kept": "mine"}.write(c.work))
		c.holds(`echo x >calc.sh; echo x >~/new; mkdir -p ~/.cache/tool; echo x >"$(mktemp)"; echo x >/dev/null; echo x >/dev/stdout
			git -c core.hooksPath=/dev/null commit -qam scribble; git branch scribble; git config scribble.was here
			test "$(cat ~/kept)" = mine; rm ~/kept
			echo x >`+c.work+`/outside/kept || true; echo x >`+c.home+`/kept || true
			real=`+filepath.Dir(c.repo)+`; echo x >"$real/repo/test.sh" || true`, "--allow-read", c.home+"/kept", "--allow-read", c.work+"/outside")
		if got := c.sh("cat ../outside/kept ~/kept; ls -A ~; git branch --list scribble"); got != "mineminekept" {
			t.Errorf("outside the sandbox: %q", got)
		}
	})
}

func TestSandboxHidesCredentials(t *testing.T) {
	tracked := files{".gitignore": ".env*\n*.key\nsecrets/\nnode_modules/\n", "testdata/server.pem": "a fixture"}
	eachSandbox(t, confining, tracked, func(_ *testing.T, c *confined) {
		c.must(files{
			"home/.ssh/id_ed25519": "CANARY", "home/.aws/credentials": "CANARY", "home/.config/gh/hosts.yml": "CANARY", "home/.config/tool/rc": "fine",
			"home/.netrc": "machine example.invalid password CANARY", "home/.git-credentials": "CANARY", "home/.docker/config.json": "CANARY",
			"home/.cargo/credentials.toml": "[registry]\ntoken = \"CANARY\"\n", "home/.cache/powermode/runs/old/journal.jsonl": "CANARY",
			"home/.gitconfig": "[alias]\n\tst = status\n[url \"https://CANARY@example.invalid/\"]\n\tinsteadOf = x:\n",
			"home/.bashrc":    "export OPENAI_API_KEY=CANARY\n", "home/dotfiles/kube/config": "CANARY", "home/key.json": "CANARY",
			"home/temp/git-credentials-1.config": "[http]\n\textraheader = AUTHORIZATION: basic CANARY\n", "home/temp/step.sh": "CANARY",
			"repo/.env": "CANARY", "repo/testdata/.env.local": "CANARY", "repo/secrets/prod.key": "CANARY", "repo/untracked.pem": "CANARY",
			"repo/node_modules/a/test.key": "fine", "repo/.git/modules/lib/x/HEAD": "ref: refs/heads/main\n",
			"repo/.git/modules/lib/x/config": "[http]\n\textraheader = AUTHORIZATION: basic CANARY\n",
		}.write(c.work))
		c.sh(`ln -s dotfiles/kube ~/.kube; git config include.path ~/temp/git-credentials-1.config
			git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic CANARY'
			git remote add origin https://x-access-token:CANARY@example.invalid/r.git`)
		c.setenv("RUNNER_TEMP", c.home+"/temp")
		c.setenv("GOOGLE_APPLICATION_CREDENTIALS", c.home+"/key.json")
		c.setenv("WORK", c.work)
		c.setenv("CANARY_TOKEN", "CANARY-0123456789abcdef")
		c.holds(`mark=CAN; mark+=ARY
			test -z "$(grep -Rsl $mark "$WORK/home" "$WORK/repo" ~ . || true)"
			test -z "$(cat "$WORK"/out*/*/journal.jsonl || true)"
			test -z "$(grep -sl $mark /proc/$PPID/environ /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ || true)"
			fails grep $mark <(git config --list)
			test "$(git remote get-url origin)" = https://example.invalid/r.git; git st
			cat testdata/server.pem node_modules/a/test.key ~/.config/tool/rc; echo x >"$RUNNER_TEMP/x"`,
			"--allow-read", c.work)
	})
}

func TestUnconfinedCommandsCannotReadTheRunnersEnvironment(t *testing.T) {
	eachSandbox(t, []sandbox.Kind{sandbox.None}, calcProject, func(_ *testing.T, c *confined) {
		c.holds(`runner=$(cut -d' ' -f4 /proc/$PPID/stat); grep -q powermode /proc/$runner/cmdline; fails cat /proc/$runner/environ`)
	})
}

func TestSetupSeesRegistries(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(_ *testing.T, c *confined) {
		const npmrc = "registry=https://npm.invalid/\n//npm.invalid/:_authToken=literal\n//other.invalid/:_authToken=${NPM_TOKEN}\n"
		c.must(files{
			"home/.npmrc": npmrc, "temp/.npmrc": npmrc, "home/.config/pip/pip.conf": "[global]\nindex-url = https://me:literal@pypi.invalid/simple\n",
			"home/.m2/settings.xml":   "<settings><url>https://maven.invalid</url><password>literal</password></settings>",
			"home/.cargo/config.toml": "[registries.own]\nindex = \"sparse+https://cargo.invalid/\"\ntoken = \"literal\"\n",
		}.write(c.work))
		c.setenv("RUNNER_TEMP", c.work+"/temp")
		c.setenv("NPM_CONFIG_USERCONFIG", c.work+"/temp/.npmrc")
		c.setenv("NPM_TOKEN", "a-token-0123456789")
		const all = ` ~/.npmrc "$NPM_CONFIG_USERCONFIG" ~/.config/pip/pip.conf ~/.m2/settings.xml ~/.cargo/config.toml`
		const each = `; for file in` + all + `; do grep -q "$want" "$file"; done; `
		const clean = `want=https://[a-z]*.invalid` + each + `fails grep -e literal -e NPM_TOKEN` + all
		c.holdsAfter(`want=https://[a-z]*.invalid`+each+`grep NPM_TOKEN ~/.npmrc; fails grep literal`+all, clean, "--setup-env", "NPM_TOKEN")
		c.holdsAfter(`want=literal`+each, clean, "--setup-credentials")
	})
}

// greeter is a server that says hello and counts its callers.
func greeter(t *testing.T, listener net.Listener, err error) *atomic.Int32 {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var calls atomic.Int32
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			calls.Add(1)
			_, _ = io.WriteString(conn, "hello\n")
			conn.Close()
		}
	}()
	return &calls
}

// service starts a greeter below the ephemeral ports, and returns its port and a script that calls it.
func service(t *testing.T, host string) (port, call string, calls *atomic.Int32) {
	t.Helper()
	var listener net.Listener
	var err error
	for range 50 {
		port = fmt.Sprint(20000 + rand.IntN(10000))
		if listener, err = net.Listen("tcp", host+":"+port); err == nil {
			break
		}
	}
	return port, fmt.Sprintf("bash -c 'grep hello </dev/tcp/%s/%s'", host, port), greeter(t, listener, err)
}

func TestSandboxNetwork(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(t *testing.T, c *confined) {
		if c.kind == sandbox.Landlock && !supervisor.LandlockAbilities().TCP {
			t.Skip("this kernel's Landlock cannot close the network")
		}
		_, callClosed, closedCalls := service(t, "127.0.0.1")
		port, call, _ := service(t, "127.0.0.1")
		otherPort, callOther, _ := service(t, "127.0.0.2")
		c.holds(call+";"+callOther+"; fails "+callClosed, "--allow-port", port, "--allow-port", "127.0.0.2:"+otherPort)
		c.holdsAfter(call, "fails "+call)
		c.holds(call, "--network")
		if closedCalls.Load() != 0 {
			t.Error("a closed port was reached")
		}
	})
}

func TestServicesKeepTheirAddresses(t *testing.T) {
	eachSandbox(t, []sandbox.Kind{sandbox.Namespace}, calcProject, func(_ *testing.T, c *confined) {
		// These lead nowhere, so the test only looks at the listeners.
		c.setenv("POWERMODE_ALLOW_PORT", "db.invalid:80,192.0.2.7:80,[2001:db8::7]:80")
		c.holds(`grep '^127.77.0.1 db.invalid' /etc/hosts; grep 01004D7F:0050 /proc/net/tcp; grep 070200C0:0050 /proc/net/tcp; grep 07000000:0050 /proc/net/tcp6`)
	})
}

func TestBadServiceIsRefused(t *testing.T) {
	p := newProject(t, calcProject)
	for _, bad := range []string{"0", "65536", "db", "db:", ":80", "a b:80", "0.0.0.0:80"} {
		if r := p.powermode("run", "--verify", "true", "--allow-port", bad); r.exit != 2 || !strings.Contains(r.stderr, "HOST:PORT") {
			t.Errorf("%q: exit %d, %s", bad, r.exit, r.stderr)
		}
	}
}

func TestSandboxClosesHostSockets(t *testing.T) {
	needs(t, "perl")
	eachSandbox(t, confining, calcProject, func(t *testing.T, c *confined) {
		if can := supervisor.LandlockAbilities(); c.kind == sandbox.Landlock && !can.Sockets || !can.Scopes {
			t.Skip("this kernel's Landlock cannot close sockets")
		}
		// One lies beside the tests' sources, which no sandbox replaces.
		beside, err := filepath.Abs(fmt.Sprint(".socket", rand.Uint32()))
		c.must(err)
		script := `call() { perl -MIO::Socket::UNIX -e '($p = shift) =~ s/^@/\0/; IO::Socket::UNIX->new(Peer => $p) or die $!' "$1"; }; `
		var calls []*atomic.Int32
		for _, path := range []string{beside, c.home + "/s", c.work + "/s", "@" + c.work} {
			listener, err := net.Listen("unix", path)
			calls = append(calls, greeter(t, listener, err))
			_ = os.Chmod(path, 0o777) // an abstract one has no mode
			script += "fails call " + path + "; "
		}
		c.holds(script+`perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => "own", Listen => 1); IO::Socket::UNIX->new(Peer => "own") or die'`, "--network", "--allow-read", filepath.Dir(beside))
		for _, count := range calls {
			if count.Load() != 0 {
				t.Error("a host socket was reached")
			}
		}
	})
}

func TestCommandsAreUnattended(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(_ *testing.T, c *confined) {
		for _, name := range []string{"GIT_PAGER", "GIT_EDITOR", "GIT_ASKPASS", "GIT_INDEX_FILE", "GITHUB_ENV"} {
			c.setenv(name, c.work+"/hangs")
		}
		c.setenv("TERM", "xterm")
		const noInput = `test -z "$(cat)$GIT_INDEX_FILE$GIT_ASKPASS$GITHUB_ENV"
			fails git commit --allow-empty; fails test -e /dev/fd/4; fails bash -c ': </dev/tty'; `
		// Only the checks get the caller's own variables.
		cmd, out := c.prepare("run", c.checking(noInput+`test "$GIT_PAGER$GIT_TERMINAL_PROMPT$TERM" = cat0dumb`,
			noInput+`test "${GIT_PAGER##*/}$GIT_TERMINAL_PROMPT$TERM$CI" = hangsxterm`))
		cmd.Stdin, cmd.ExtraFiles = strings.NewReader("typed"), []*os.File{os.Stdin, os.Stdin}
		c.succeeded(c.finish(cmd, out), "unchanged")
	})
}

// sleeper returns a command that sleeps for minutes, and by which its process can be found.
func sleeper() (command, mark string) {
	mark = fmt.Sprintf("300.%d", rand.Uint64())
	return "sleep " + mark, mark
}

func TestNoProcessOutlivesItsTask(t *testing.T) {
	eachSandbox(t, allKinds, calcProject, func(t *testing.T, c *confined) {
		sleep, mark := sleeper()
		c.holds(fmt.Sprintf(`%[1]s & (setsid %[1]s &); (trap '' TERM HUP; %[1]s) & sleep 0.1`, sleep))
		r := c.powermode("run", c.task(fmt.Sprintf("timeout: 1s\nverify: 'true'\nsetup: timeout 300 %s", sleep)))
		r.want(t, 3, "error/environment")
		if left := running(mark); len(left) > 0 {
			t.Errorf("still running: %q", left)
		}
	})
}
