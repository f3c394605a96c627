package toolchain_test

import (
	"testing"

	"powermode/internal/checks/checkstest"
)

func TestNextest(t *testing.T) {
	t.Parallel()
	checkstest.Needs(t, "cargo", "cargo-nextest")
	f := checkstest.New(t, rustProject)
	const unit = "failed calc::tests::adds @src/lib.rs:7\npassed calc::tests::talks\npassed calc::tests::panics"
	f.Want(f.Run("cargo nextest run --no-fail-fast >/dev/null 2>&1"), "nextest", unit)
	f.Want(f.Run("cargo nextest list"), "", "")
	f.Write(files{".config/nextest.toml": "[profile.ci.junit]\npath = 'own.xml'\n"})
	f.Want(f.Run("cargo nextest run --no-fail-fast -P ci || test -f target/nextest/ci/own.xml"), "nextest", unit)

	f.Write(files{"src/lib.rs": `#[test] fn shaky() { assert_eq!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "2") }`})
	if check := f.Run("cargo nextest run --retries 1"); !check.Green() || len(check.Tests) != 1 || !check.Tests[0].Flaky {
		t.Errorf("%+v", check)
	}
	f.Write(files{"src/lib.rs": "fn f() -> i32 { missing }\n"})
	f.Want(f.Run("cargo nextest run"), "nextest", "")
}
