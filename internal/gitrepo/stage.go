package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/tempdir"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// stage is a tiny work tree with an index of its own. Git runs on the host, so it is shown a copy of the
// few files that it needs, never a workspace, where a command may have left a FIFO or a .git folder.
type stage struct {
	repo *Repo
	dir  string
	// held keeps other runs from removing dir.
	held *os.File
	root *os.Root
}

func (r *Repo) newStage(entries map[string]entry) (*stage, error) {
	held, err := tempdir.New()
	if err != nil {
		return nil, err
	}
	s := &stage{repo: r, dir: held.Name(), held: held}
	seed := &index.Index{Version: 2}
	for name, entry := range entries {
		seed.Entries = append(seed.Entries, &index.Entry{Name: name, Mode: entry.Mode, Hash: entry.Hash})
	}
	var encoded bytes.Buffer
	err = errors.Join(index.NewEncoder(&encoded).Encode(seed), os.WriteFile(s.indexPath(), encoded.Bytes(), 0o600), os.Mkdir(s.treePath(), 0o700))
	if err == nil {
		s.root, err = os.OpenRoot(s.treePath())
	}
	if err != nil {
		return nil, errors.Join(err, tempdir.Remove(s.held))
	}
	return s, nil
}

// withCheckedOut lends use a stage that holds some files of a tree, as git checks them out.
func (r *Repo) withCheckedOut(ctx context.Context, tree Hash, paths []string, use func(*stage) error) error {
	entries, err := r.entries(tree, paths)
	if err != nil {
		return err
	}
	s, err := r.newStage(entries)
	if err != nil {
		return err
	}
	if _, err = s.git(ctx, nil, "checkout-index", "--all"); err == nil {
		err = use(s)
	}
	return errors.Join(err, s.close())
}

func (s *stage) indexPath() string { return filepath.Join(s.dir, "index") }
func (s *stage) treePath() string  { return filepath.Join(s.dir, "tree") }
func (s *stage) close() error      { return errors.Join(s.root.Close(), tempdir.Remove(s.held)) }

var plainIndex = []string{
	"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "index.skipHash=false",
	"-c", "core.untrackedCache=false", "-c", "core.safecrlf=false", "-c", "core.fsync=none",
}

func (s *stage) git(ctx context.Context, paths []string, args ...string) ([]byte, error) {
	cmd := s.repo.command(ctx, slices.Concat(plainIndex, s.repo.filters(), args)...)
	cmd.Dir = s.treePath()
	cmd.Env = append(cmd.Env, "GIT_DIR="+s.repo.GitDir, "GIT_WORK_TREE="+cmd.Dir, "GIT_INDEX_FILE="+s.indexPath(), "POWERMODE_CHECKOUT="+s.repo.Root)
	if paths != nil {
		cmd.Stdin = joinNUL(paths)
	}
	return output(cmd)
}

// filters makes the user's filters run in the checkout. They run unconfined, and in a stage a command such as
// `python -m nbstripout` or `./clean.sh` would find a model's file in place of the user's.
func (r *Repo) filters() (args []string) {
	for _, pair := range r.settings {
		key, command, _ := strings.Cut(pair, "=")
		runs := strings.HasPrefix(key, "filter.") && slices.Contains([]string{".clean", ".smudge", ".process"}, path.Ext(key))
		if runs && command != "" && !strings.HasPrefix(command, "git-lfs ") { // which runs nothing of the work tree, and measures the file there
			command = `cd "$POWERMODE_CHECKOUT" && GIT_WORK_TREE=$PWD || exit; ` + command
		}
		if runs {
			args = append(args, "-c", key+"="+command)
		}
	}
	return args
}

// copyRules brings in the files of one name, such as .gitignore, that govern paths under root.
func (s *stage) copyRules(root *os.Root, name string, paths []string) error {
	rules, err := Read(root, ruleFiles(name, paths))
	if err != nil {
		return err
	}
	for i, rule := range rules {
		if rule.Deleted() && s.repo.absent[rule.Path] { // git obeys the rules that a sparse checkout leaves out
			rules[i].Mode = filemode.Regular
			if rules[i].Data, err = s.repo.headBlob(rule.Path); err != nil {
				return err
			}
		}
	}
	return Write(s.root, slices.DeleteFunc(rules, File.Deleted))
}

func ruleFiles(name string, paths []string) []string {
	files := []string{name}
	for _, dir := range ancestors(paths) {
		files = append(files, path.Join(dir, name))
	}
	return files
}

// Ignored says which of paths the rules of the workspace at root ignore, whether or not they are tracked.
func (r *Repo) Ignored(ctx context.Context, root *os.Root, paths []string) (ignored map[string]bool, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	stage, err := r.newStage(nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	if err := stage.copyRules(root, ".gitignore", paths); err != nil {
		return nil, err
	}
	literal := make([]string, len(paths))
	for i, name := range paths {
		literal[i] = "./" + name // a leading colon would be pathspec magic
	}
	out, err := stage.git(ctx, literal, "check-ignore", "--no-index", "-z", "--stdin")
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1: none is ignored
		return nil, err
	}
	ignored = map[string]bool{}
	for _, name := range splitNUL(out) {
		ignored[path.Clean(name)] = true
	}
	for _, name := range paths {
		if r.isInstalled(name) {
			ignored[name] = true
		}
	}
	return ignored, nil
}

// storeBlobs passes files through git's filters into the object store. Git is given their previous
// entries because line-end conversion and core.fileMode depend on them.
func (r *Repo) storeBlobs(ctx context.Context, root *os.Root, files []File, previous map[string]entry) (entries map[string]entry, err error) {
	present := slices.DeleteFunc(slices.Clone(files), File.Deleted)
	if len(present) == 0 {
		return nil, nil
	}
	stage, err := r.newStage(previous)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	paths := PathsOf(present)
	if err := errors.Join(stage.copyRules(root, ".gitattributes", paths), Write(stage.root, present)); err != nil {
		return nil, err
	}
	args := []string{"update-index", "--add", "--replace"}
	if r.readOnly {
		args = append(args, "--info-only")
	}
	if _, err := stage.git(ctx, paths, append(args, "-z", "--stdin")...); err != nil {
		return nil, err
	}
	encoded, err := os.ReadFile(stage.indexPath())
	if err != nil {
		return nil, err
	}
	var staged index.Index
	if err := index.NewDecoder(bytes.NewReader(encoded)).Decode(&staged); err != nil {
		return nil, err
	}
	entries = map[string]entry{}
	for _, e := range staged.Entries {
		if _, found := slices.BinarySearch(paths, e.Name); found {
			entries[e.Name] = entry{e.Mode, e.Hash}
		}
	}
	for _, name := range paths {
		if _, stored := entries[name]; !stored {
			return nil, &Unfit{name, "git refuses to store a file of this name; rename or delete it"}
		}
	}
	return entries, nil
}
