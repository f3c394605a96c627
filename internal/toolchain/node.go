package toolchain

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"powermode/internal/parse"
)

func init() {
	const extensions = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
	manifest, runner := []string{"package.json"}, Runner{Select: selectJavaScript}
	Register(Toolchain{
		Name: "node", Order: 20, Extensions: strings.Fields(extensions), Detect: detectNode,
		Lint: func(dir Folder) []string {
			return []string{
				dir.Linter("eslint.config.* .eslintrc*", "node_modules/.bin/eslint eslint", "."),
				dir.Linter("tsconfig.json", "node_modules/.bin/tsc tsc", "--noEmit --pretty false"),
			}
		},
		Syntax: map[string]SyntaxCheck{".js": checkJavaScript, ".mjs": checkJavaScript, ".cjs": checkJavaScript},
		Packages: Packages{
			Manifests: manifest, Locks: nodeLocks, Folders: []string{"node_modules"}, Installed: Marks{{Name: "node_modules"}},
			CachedOnly: []string{"npm_config_offline=true", "npm_config_audit=false"},
			Uncached:   Patterns{`ENOTCACHED|NO_OFFLINE_`},
			Symptoms: Patterns{
				`Cannot find (module|package) '[^./]|Failed to resolve import "[^./]`,
				`: (command )?not found|node_modules missing|ENOTCACHED|EAI_AGAIN`,
			},
			Install: installNode, Absent: absentNode, Unmet: unmetNode, Update: updateNode, Installs: true,
		},
		Results: Results{
			Probes:  probes("node"),
			Runners: map[string]Runner{"node": runner, "jest": runner, "vitest": runner, "mocha": runner, "ava": {}},
		},
		Output: Output{
			Frames:      Patterns{`^[ \t]*at .*(node:|/node_modules/|<anonymous>\)$|powermode-probes).*\n?`},
			Headings:    Patterns{`^(export )?(async )?function `, `^(it|test)[.(]`},
			Diagnostics: Patterns{`^` + FileName + `\((\d+),(\d+)\): (.+)`}, // tsc
			Programs:    strings.Fields("node npm npx pnpm yarn bun deno jest vitest mocha ava eslint prettier tsc"),
			Scripts:     manifest, Needed: Globs{"*.js", "*.mjs", "*.cjs", "*.ts", "package.json"},
		},
		Caches: Caches{
			Folders: []string{
				"$HOME/.npm/_cacache", "$npm_config_cache", "$NPM_CONFIG_CACHE", "$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn",
				"$HOME/.local/share/pnpm/store", "$XDG_CACHE_HOME/node",
			},
			Installs: Globs{".yarn", ".pnp.*", "install-state.gz", "unplugged", "package-lock.json", "yarn.lock", "pnpm-lock.yaml"},
			Results:  []string{".cache", ".prisma"},
			Litter:   Globs{".turbo", ".nx", ".wireit", ".eslintcache", "*.tsbuildinfo", ".nyc_output", "coverage"},
		},
		Tests: Tests{
			Files: Patterns{`^(setupTests|(jest|vitest)[.-]setup)\.\w+$`}, Language: javaScript, Snapshots: jestSnapshots,
			Dependencies: Globs{"package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml"},
		},
		Commands: Commands{
			Testers: Invocations{
				"jest", "vitest", "mocha", "_mocha", "ava", "tap", "node test --test",
				// These are not observed.
				"tape", "uvu", "jasmine", "qunit", "karma start", "bun test", "deno test", "playwright test", "cypress run",
				"ng test", "react-scripts test", "react-app-rewired test", "craco test", "vue-cli-service test:unit",
			},
			Interpreters: Invocations{"node", "tsx", "ts-node", "bun", "deno"},
			Linters:      strings.Fields("eslint prettier biome tsc standard xo"),
			Wrappers:     []string{"npm exec", "pnpm exec", "yarn exec", "cross-env", "npx", "bunx", "c8", "nyc"},
			Follow:       followPackageScripts, Variables: []string{"NODE_OPTIONS"},
			FilterFlags: Patterns{`^(-t|--testNamePattern|--test-name-pattern)(=|$)`},
			StopFlags:   Patterns{`^--bail|^--check-coverage$`},
			Tools: []Tool{
				{
					Commands: "jest vitest mocha ava", Tested: extensions,
					Files: `{jest,vitest,ava,playwright,cypress}.config.* vitest.{workspace,projects}.*
						.mocharc* .nycrc* .c8rc* .taprc karma.conf.* node.config.json`,
					Keys: "jest mocha ava nyc c8 tap test script-shell node-options ignore-scripts if-present scriptShell nodeOptions",
				},
				{Commands: "turbo nx lerna", Files: "{turbo,nx,lerna}.json"},
				{Commands: "eslint", Files: "eslint.config.* .eslintrc* .eslintignore", Keys: "eslintConfig eslintIgnore"},
				{Commands: "prettier", Files: "prettier.config.* .prettierrc* .prettierignore", Keys: "prettier"},
				{Commands: "biome", Files: "biome.json*"},
				{Commands: "tsc", Keys: `tsconfig.compilerOptions.{strict*,no*,checkJs,skipLibCheck}
					tsconfig.{exclude,include,files,extends}`},
			},
			Readers: map[string]func(string) Settings{
				"package.json": tables(parse.JSON, ""), "tsconfig*.json": tables(parse.JSON, "tsconfig/"),
				"pnpm-workspace.yaml": tables(parse.YAML, ""), ".npmrc": readINI, "vite.config.*": readTestBlocks,
			},
			StrictJSON: manifest, ConfigScripts: Globs{"*.js", "*.mjs", "*.cjs", "*.ts"},
			Libraries: []string{"jest", "@jest", "vitest", "mocha", "chai", "expect", "ava"},
			Sources:   []string{"link:", "portal:", "patch:", "npm:"},
		},
		Sandbox: Sandbox{
			Home: strings.Fields(`.npm .nvm .config/nvm .volta .fnm .local/share/fnm .nodenv .yarn .config/yarn
				.cache/yarn .pnpm-store .local/share/pnpm .cache/pnpm .bun .deno .cache/deno .node-gyp
				.cache/node-gyp .cache/prisma .cache/electron .cache/selenium`),
			BuiltFolders: named(`.npm .pnpm-store bower_components .next .nuxt .output .svelte-kit .astro .angular
				.turbo .nx .parcel-cache esm cjs umd types typings .husky`),
			BuiltFiles: strings.Fields(`*.d.ts *.d.mts *.d.cts *.map *.min.js *.min.css *.tsbuildinfo *.node *.gen.ts
				.eslintcache .nvmrc .node-version`),

			Registries:        []string{".npmrc", ".config/pnpm/rc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"},
			RegistryVariables: []string{"NPM_CONFIG_USERCONFIG", "npm_config_userconfig"},
			CacheVariables:    []string{"npm_config_cache", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER"},
			ReadVariables: strings.Fields(`NODE_EXTRA_CA_CERTS NODE_PATH NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME COREPACK_HOME
				BUN_INSTALL PLAYWRIGHT_BROWSERS_PATH CYPRESS_CACHE_FOLDER`),
			Fresh:       []string{".npm", ".yarn", ".local/share/pnpm/store"},
			Kept:        []string{".cache/ms-playwright", ".cache/puppeteer", ".cache/Cypress", ".cache/node"},
			PathFolders: Marks{{Name: ".bin"}},
			Linked:      linkedNode,
			Checkouts:   Marks{{Holds: "nvm.sh"}},
		},
	})
}

func checkJavaScript(name string, text []byte, run Program) string {
	kind := "commonjs"
	if path.Ext(name) == ".mjs" || path.Ext(name) == ".js" && containsAny("\n"+string(text), "\nimport ", "\nexport ") {
		kind = "module"
	}
	output := run([]string{"node", "--input-type=" + kind, "--check"}, text)
	_, problem, found := strings.Cut(output, "\nSyntaxError: ")
	problem, _, _ = strings.Cut(problem, "\n")
	if !found || problem == "Unexpected token '<'" { // JSX
		return ""
	}
	_, line, _ := strings.Cut(output, "[stdin]:")
	line, _, _ = strings.Cut(line, "\n")
	return fmt.Sprintf("line %s: %s", line, problem)
}

func selectJavaScript(names []string) string {
	var titles []string
	for _, name := range names {
		parts := strings.Split(name, " > ")
		titles = append(titles, regexp.QuoteMeta(parts[len(parts)-1]))
	}
	return "POWERMODE_ONLY_JS=(" + strings.Join(titles, "|") + ")$"
}

// jestSnapshots reads Vitest's too.
func jestSnapshots(text string) map[string]string {
	all := map[string]string{}
	for _, entry := range strings.Split(text, "\nexports[`")[1:] {
		title, value, _ := strings.Cut(entry, "`] = ")
		all[title] += strings.TrimSpace(value)
	}
	return all
}
