package toolchain_test

import (
	"testing"

	"powermode/internal/checks/checkstest"
	"powermode/internal/toolchain"
)

func TestCMake(t *testing.T) {
	t.Parallel()
	checkstest.Needs(t, "ctest", "gcc", "make")
	const start = `cmake_minimum_required(VERSION 3.10)
		project(calc C)
		option(CALC_BUILD_TESTS "Build the tests" OFF)
		enable_testing()
		add_executable(calc calc.c)
	`
	f := checkstest.New(t, files{
		"Makefile": "test:\n\techo demo\n",
		"calc.c":   "#include <stdio.h>\nint main(int n, char **v) { puts(\"\\033[31mwrong sum\"); return n - 1; }\n",
		"CMakeLists.txt": start + `if(CALC_BUILD_TESTS)
			add_test(NAME zero COMMAND calc)
			add_test(NAME adds COMMAND calc 1)
			add_test(NAME later COMMAND calc)
			set_tests_properties(later PROPERTIES DISABLED ON)
			endif()`,
	})
	detected := toolchain.Detect(f.Root().FS())
	if len(detected) != 1 {
		t.Fatal(detected)
	}
	command := "export TMPDIR=" + toolchain.Quote(t.TempDir()) + "; " + detected[0]
	check := f.Run(command)
	f.Want(check, "ctest", "passed ctest::zero\nfailed ctest::adds\nskipped ctest::later")
	for _, test := range check.Tests {
		if test.Name == "adds" {
			checkstest.Contains(t, test.Message, "wrong sum")
		}
	}
	f.Write(files{"CMakeLists.txt": start})
	if check = f.Run(command); check.Green() {
		t.Error("no tests passed")
	}
	checkstest.Contains(t, f.Log(check), "No tests were found")
}
