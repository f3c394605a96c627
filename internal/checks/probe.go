package checks

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// Probes are shims, plugins and reporters that reach a test runner through its environment, however deep
// in scripts it starts. They live in the view's temporary folder, so no check sees a changed repository.
//
//go:embed probes
var probeFiles embed.FS

// toolchain is what is needed to observe the tests of one language.
type toolchain struct {
	extensions []string
	// shim is a program that gets a shim in front of it, if it is installed.
	shim  string
	files []string
}

var toolchains = []toolchain{
	{extensions: []string{".go"}, shim: "go"},
	{extensions: []string{".rs"}, shim: "cargo"},
	{extensions: []string{".py"}, files: []string{"powermode_pytest.py", "powermode_unittest.py", "sitecustomize.py"}},
	{extensions: []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, shim: "node", files: []string{"hook.cjs", "record.cjs", "node.cjs", "vitest.mjs"}},
}

// probes is the folder of the probes, as commands see it. It is empty if the repository needs none.
type probes string

func installProbes(ctx context.Context, site Site, files []string) (probes, error) {
	present, last := map[string]bool{}, ""
	for _, name := range files {
		if extension := path.Ext(name); extension != last { // neighbours are mostly alike
			present[extension], last = true, extension
		}
	}
	var script strings.Builder
	for _, tools := range toolchains {
		if !slices.ContainsFunc(tools.extensions, func(extension string) bool { return present[extension] }) {
			continue
		}
		if tools.shim != "" {
			fmt.Fprintf(&script, "if command -v %s >/dev/null; then %s; fi\n", tools.shim, writeProbe("bin/"+tools.shim, "shim", tools.shim))
		}
		for _, name := range tools.files {
			fmt.Fprintln(&script, writeProbe(name, name))
		}
	}
	if script.Len() == 0 {
		return "", nil
	}
	const begin = `dir=$(mktemp -d "${TMPDIR:-/tmp}/powermode-probes.XXXXXX"); cd "$dir"; mkdir bin powermode-1.dist-info
printf 'Metadata-Version: 2.1\nName: powermode\nVersion: 1\n' >powermode-1.dist-info/METADATA
printf '[pytest11]\npowermode = powermode_pytest\n' >powermode-1.dist-info/entry_points.txt
`
	var output bytes.Buffer
	end := writeProbe("activate", "activate") + "\n: >results; chmod -R u+x bin; pwd -P"
	code, _, err := site.Shell(ctx, begin+script.String()+end, nil, &output)
	if err == nil && code != 0 {
		err = fmt.Errorf("prepare to read test results: %s", output.String())
	}
	// The last line, since a shell may first warn of its locale.
	printed := strings.TrimSpace(output.String())
	return probes(printed[strings.LastIndexByte(printed, '\n')+1:]), err
}

// writeProbe returns a command that joins embedded files into one.
func writeProbe(name string, parts ...string) string {
	var text []byte
	for _, part := range parts {
		data, _ := probeFiles.ReadFile("probes/" + part) // embedded
		text = append(text, data...)
	}
	return "printf %s " + Quote(string(text)) + " >" + name
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// around returns a script that runs command under the probes, with its line numbers unchanged.
func (p probes) around(command string) string {
	if p == "" {
		return command
	}
	return "POWERMODE_PROBES=" + Quote(string(p)) + `; . "$POWERMODE_PROBES/activate"; ` + command
}

// sectionMark starts a line that names the file whose content follows.
const sectionMark = "\x1c"

// collect adds what the probes recorded to the results, and removes the probes.
func (p probes) collect(ctx context.Context, site Site, found *results) error {
	if p == "" {
		return nil
	}
	var (
		records  = newRecords(found)
		goOutput = newGoTest(found, io.Discard)
		xml      bytes.Buffer
		section  string
	)
	output := &lineWriter{each: func(line []byte) {
		if name, ok := bytes.CutPrefix(line, []byte(sectionMark)); ok {
			section = string(bytes.TrimSpace(name))
			return
		}
		switch {
		case section == "results":
			records.line(line)
		case strings.HasPrefix(section, "go."):
			goOutput.line(line)
		case section == "pytest.xml" && xml.Len() < mostXML:
			xml.Write(line)
		}
	}}
	_, _, err := site.Shell(ctx, "cd "+Quote(string(p))+`
for file in results go.* pytest.xml; do [ ! -f "$file" ] || { printf '\n\034%s\n' "$file"; cat "$file"; }; done
rm -rf `+Quote(string(p)), nil, output)
	output.flush()
	records.finish()
	goOutput.finish()
	found.readJUnit("pytest", &xml)
	return err
}
