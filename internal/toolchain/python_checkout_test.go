package toolchain_test

import (
	"testing"

	"powermode/internal/checks/checkstest"
)

// installed is a distribution in the folder site, whose modules say "installed".
func installed(distribution string, modules ...string) files {
	record := "site/" + distribution + "-1.0.dist-info/RECORD"
	all := files{}
	for _, module := range modules {
		all["site/"+module] = "print('installed')\n"
		all[record] += module + ",,\n"
	}
	return all
}

func TestTheCheckoutIsImportedBeforeAnInstalledCopy(t *testing.T) {
	t.Parallel()
	checkstest.Needs(t, "python3")
	const own, named = "print('checkout')\n", "[project]\nname = 'My.Calc'\n"
	project, published := files{"pyproject.toml": named, "src/calc/__init__.py": own}, installed("my_calc", "calc/__init__.py")
	const reinstall = "touch -t 209901010000 site/my_calc-1.0.dist-info/direct_url.json"
	for name, c := range map[string]struct {
		project, site        files
		before, module, want string
	}{
		"published":   {project, published, "true", "calc", "checkout"},
		"removed":     {project, published, "rm -r src/calc", "calc", "ModuleNotFoundError"},
		"reinstalled": {project, published, reinstall, "calc", "installed"},
		"installed by setup": {
			project, with(published, files{"site/my_calc-1.0.dist-info/direct_url.json": ""}), "true", "calc", "checkout",
		},
		"another's namesake": {
			project, with(installed("other", "calc/__init__.py"), installed("my_calc", "more.py")), "true", "calc", "installed",
		},
		"namespace": {
			files{"libs/a/setup.cfg": "[metadata]\nname = my-calc\n", "libs/a/lib/my/calc/__init__.py": own},
			installed("my_calc", "my/calc/__init__.py"), "true", "my.calc", "checkout",
		},
		"one file": {
			files{"setup.py": "setup(version='1',\n name='my-calc')", "calc.py": own},
			installed("my_calc", "calc.py"), "true", "calc", "checkout",
		},
		"an example": {
			files{"setup.py": "setup(name=NAME)", "examples/calc.py": own},
			installed("calc", "calc.py"), "true", "calc", "installed",
		},
		"computed name": {
			files{"setup.py": "setup(name=NAME)", "src/calc/__init__.py": own},
			installed("calc", "calc/__init__.py"), "true", "calc", "checkout",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := checkstest.New(t, c.project)
			f.Write(c.site)
			command := c.before + `; PYTHONPATH=$PYTHONPATH:$PWD/site; cd /; python3 -c 'import ` + c.module + "'"
			checkstest.Contains(t, f.Log(f.Run(command)), c.want)
		})
	}
}
