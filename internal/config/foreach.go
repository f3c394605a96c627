package config

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// ItemPattern picks the items of a forEach as a shell would: a closing slash asks for folders alone, and a
// wildcard passes over names that start with a dot.
type ItemPattern string

func (p *ItemPattern) parse(node *yaml.Node) error {
	var glob Glob
	if err := glob.parse(node); err != nil {
		return err
	}
	if *p = ItemPattern(glob); strings.HasSuffix(node.Value, "/") {
		*p += "/"
	}
	return nil
}

func (p ItemPattern) matches(name string, isFolder bool) bool {
	pattern, foldersOnly := strings.CutSuffix(string(p), "/")
	dotted := func(text string) int {
		return strings.Count("/"+text, "/.") + strings.Count(text, "{.") + strings.Count(text, ",.")
	}
	return (isFolder || !foldersOnly) && doublestar.MatchUnvalidated(pattern, name) && strings.Count("/"+name, "/.") <= dotted(pattern)
}

// Items lists, sorted, what the task's forEach matches among files and the folders that hold them.
func (t Task) Items(files []string) []string {
	var items []string
	seen := map[string]bool{".": true}
	for _, file := range files {
		for name := file; !seen[name]; name = path.Dir(name) {
			seen[name] = true
			if slices.ContainsFunc(t.ForEach, func(p ItemPattern) bool { return p.matches(name, name != file) }) {
				items = append(items, name)
			}
		}
	}
	slices.Sort(items)
	return items
}

// ItemIDs names the task of each item <id>-<slug>. A slug that is cut short, or that items share, gains a
// hash of its item.
func ItemIDs(id string, items []string) []string {
	slugs, uses := mapped(items, Slug), map[string]int{}
	for _, slug := range slugs {
		uses[slug]++
	}
	ids := make([]string, len(items))
	for i, slug := range slugs {
		if ids[i] = id + "-" + slug; uses[slug] > 1 || slug != wholeSlug(items[i]) {
			sum := sha256.Sum256([]byte(items[i]))
			ids[i] += fmt.Sprintf("-%x", sum[:4])
		}
	}
	return ids
}
