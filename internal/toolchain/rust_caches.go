package toolchain

import (
	"io/fs"
	"path"
	"strings"

	"powermode/internal/parse"
)

var cargoCaches = Caches{
	Folders: []string{
		"$HOME/.cargo/registry", "$HOME/.cargo/git", "$CARGO_HOME/registry", "$CARGO_HOME/git", "$XDG_CACHE_HOME/sccache",
	},
	Vendoring: []string{"Cargo.toml"}, BuildVariables: []string{"CARGO_TARGET_DIR=target", "CARGO_BUILD_TARGET_DIR=target"},
	BuildMark: ".rustc_info.json", Outputs: cargoOutputs,
}

// cargoOutputs spares the dependencies, and the incremental cache, which is keyed by content. Cargo judges the
// project's own crates by time and by what their build scripts declare, so those are built again.
func cargoOutputs(p Project, build fs.FS) (outputs []string) {
	own := map[string]bool{}
	for _, name := range p.Tracked {
		if path.Base(name) == "Cargo.toml" && !IsDependency(name) {
			crate, _ := decoded(parse.TOML, p.read(name))["package"].(map[string]any)
			title, _ := crate["name"].(string)
			own[title] = true
		}
	}
	folder := Folder{build}
	_ = fs.WalkDir(build, ".", func(name string, entry fs.DirEntry, _ error) error { // what cannot be read is of no use to Cargo
		if name == "." {
			return nil
		}
		parent, base := path.Dir(name), path.Base(name)
		inProfile := folder.Has(parent + "/.fingerprint")
		leadsToProfile := folder.Has(name+"/.fingerprint") || parent == "." && folder.Has(name+"/*/.fingerprint")
		switch {
		case inProfile && in(base, ".fingerprint build"), leadsToProfile:
			return nil
		case inProfile && in(base, "deps incremental"), in(base, ".rustc_info.json CACHEDIR.TAG .cargo-lock"):
		case in(path.Base(parent), ".fingerprint build") && !own[base[:max(strings.LastIndexByte(base, '-'), 0)]]:
		default:
			outputs = append(outputs, name)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return outputs
}
