package checks

import (
	"bytes"
	"context"
	_ "embed" // for the shim
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"powermode/internal/toolchain"
)

// probes is the folder, as commands see it, of the shims, plugins and reporters that reach a test runner through
// its environment, however deep in scripts it starts. It is in the view's temporary folder, so no check sees a
// changed repository. It is empty if the repository needs none.
type probes string

//go:embed shim.sh
var shimStart string

// activateStart comes before what each toolchain has to say. By descriptor 9, a shim can tell whether its output
// goes straight to the log.
const activateStart = `export PATH="$POWERMODE_PROBES/bin:$PATH" POWERMODE_RESULTS="$POWERMODE_PROBES/results"
exec 9>&1
`

func installProbes(ctx context.Context, view View, files []string) (probes, error) {
	present, last := map[string]bool{}, ""
	for _, name := range files {
		if extension := path.Ext(name); extension != last { // neighbours are mostly alike
			present[extension], last = true, extension
		}
	}
	var sets []fs.FS
	facts, tracked := map[string]string{}, newLocator(view, nil)
	read := func(name string) ([]byte, bool) { return []byte(tracked.text(name)), true }
	for _, t := range toolchain.All() {
		if t.Results.Probes != nil && slices.ContainsFunc(t.Extensions, func(extension string) bool { return present[extension] }) {
			sets = append(sets, t.Results.Probes)
			if t.Results.Facts != nil {
				maps.Copy(facts, t.Results.Facts(toolchain.Tree{Read: read, Files: view.Tracked()}, view.Path()))
			}
		}
	}
	if len(sets) == 0 {
		return "", nil
	}
	var output bytes.Buffer
	code, _, err := view.Shell(ctx, installScript(sets, facts), nil, &output)
	if err == nil && code != 0 {
		err = fmt.Errorf("prepare to read test results: %s", output.String())
	}
	// The last line, since a shell may first warn of its locale.
	printed := strings.TrimSpace(output.String())
	return probes(printed[strings.LastIndexByte(printed, '\n')+1:]), err
}

// installScript writes probes to a new folder, and prints its path.
func installScript(sets []fs.FS, facts map[string]string) string {
	folders, writes, activate := "bin", "", activateStart
	write := func(name, text string) string {
		return "printf %s " + toolchain.Quote(text) + " >" + toolchain.Quote(name)
	}
	for name, text := range facts {
		writes += write(name, text) + "\n"
	}
	for _, set := range sets {
		_ = fs.WalkDir(set, ".", func(name string, entry fs.DirEntry, err error) error { // they are embedded
			data, _ := fs.ReadFile(set, name)
			switch program, isShim := strings.CutSuffix(name, ".shim"); {
			case err != nil || entry.IsDir():
				folders += " " + toolchain.Quote(name)
			case name == "activate":
				activate += string(data) + "\n"
			case isShim:
				shim := write("bin/"+program, shimStart+string(data))
				writes += fmt.Sprintf("if command -v %s >/dev/null; then %s; fi\n", program, shim)
			default:
				writes += write(name, string(data)) + "\n"
			}
			return nil
		})
	}
	return `dir=$(mktemp -d "${TMPDIR:-/tmp}/powermode-probes.XXXXXX"); cd "$dir"; mkdir -p ` + folders + "\n" +
		writes + write("activate", activate) + "\n: >results; chmod -R u+x bin; pwd -P"
}

// around returns a script that runs command under the probes, with its line numbers unchanged.
func (p probes) around(command string) string {
	if p == "" {
		return command
	}
	return "POWERMODE_PROBES=" + toolchain.Quote(string(p)) + `; . "$POWERMODE_PROBES/activate"; ` + command
}

// sectionMark starts a line that names the file whose content follows.
const sectionMark = "\x1c"

// collect adds what the probes recorded to the results, and removes the probes.
func (p probes) collect(ctx context.Context, view View, found *results) error {
	if p == "" {
		return nil
	}
	file, finish := io.Discard, func() {}
	output := &lineWriter{each: func(line []byte) {
		if name, ok := bytes.CutPrefix(line, []byte(sectionMark)); ok {
			finish()
			file, finish = found.probeReader(string(bytes.TrimSpace(name)))
		} else {
			_, _ = file.Write(line) // none fails
		}
	}}
	code, _, err := view.Shell(ctx, "cd "+toolchain.Quote(string(p))+`; [ -f results ]
for file in output.* results *.xml; do [ ! -f "$file" ] || { printf '\n\034%s\n' "$file"; cat "$file"; }; done
rm -rf `+toolchain.Quote(string(p))+" || true", nil, output)
	output.flush()
	finish()
	if code != 0 {
		found.unreadable(recordsFile, errors.New("the check removed or locked that folder, which is in $TMPDIR"))
	}
	return err
}

// probeReader returns a writer that reads results from a file that the probes left.
func (r *results) probeReader(name string) (file io.Writer, finish func()) {
	if name == "results" {
		records := &records{found: r, keys: map[string]int{}}
		lines := &lineWriter{each: records.piece}
		return lines, func() { lines.flush(); records.finish() }
	}
	if path.Ext(name) != ".xml" {
		return r.reader(io.Discard)
	}
	runner, _, _ := strings.Cut(name, ".")
	var xml bytes.Buffer
	lines := &lineWriter{each: func(line []byte) {
		if xml.Len() <= mostXML {
			xml.Write(line)
		}
	}}
	return lines, func() { lines.flush(); r.readJUnit(runner, runner+".xml", xml.Bytes()) }
}
