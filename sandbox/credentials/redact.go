package credentials

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"powermode/internal/lazy"
)

var (
	// setting matches an assignment to a secret's name in INI, TOML, YAML, properties and shell files.
	setting = lazy.Regexp(`(?i)(?:auth|authident|token|password|passwd|passphrase|secret|key|extraheader|bundle_\w+__(?:com|org|io|net|dev))"?(?:\s*=|:\s|"\s+)\s*(.*)`)
	// fishSetting is the same for `set -x NAME value`.
	fishSetting = lazy.Regexp(`(?i)^\s*set\s.*(?:token|password|secret|key)\s+(.*)`)
	userInfo    = lazy.Regexp(`(?i)\bhttps?://([^/\s"'<]+)@`)
	element     = lazy.Regexp(`(?is)<(?:password|passphrase|master)>(.*?)</|<httpHeaders>(.*?)</httpHeaders>|key="\w*password"\s+value="(.*?)"`)
	reference   = lazy.Regexp(`^["']?(?:[\w.-]+:)?\$\{(?:env\.)?(\w+)[^}]*\}["']?$`)
)

// Redacted returns the file less its credentials. One that only refers to a variable stays if that is set.
func (c Config) Redacted(getenv func(string) string) []byte {
	harmless := func(value string) bool {
		value = strings.TrimSpace(value)
		name := reference().FindStringSubmatch(value)
		return value == "true" || value == "false" || name != nil && getenv(name[1]) != ""
	}
	text := string(c.Text)
	switch extension := filepath.Ext(c.Path); {
	case extension == ".json":
		return []byte("{}\n")
	case strings.HasSuffix(c.Path, "netrc") || c.Variable == "NETRC":
		return nil
	case bytes.HasPrefix(bytes.TrimLeft(c.Text, "\ufeff \t\r\n"), []byte("<")):
		text = blank(text, element(), 0, harmless)
	default:
		text = c.dropSettings(text, harmless)
	}
	return []byte(blank(text, userInfo(), len("@"), harmless))
}

// blank removes what the groups of a pattern match, and a tail of fixed length after each.
func blank(text string, pattern *regexp.Regexp, tail int, harmless func(string) bool) string {
	var kept strings.Builder
	at := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] >= 0 && !harmless(text[group[0]:group[1]]) {
				kept.WriteString(text[at:group[0]])
				at = group[1] + tail
			}
		}
	}
	return kept.String() + text[at:]
}

func (c Config) dropSettings(text string, harmless func(string) bool) string {
	var kept strings.Builder
	continued := false
	for line := range strings.Lines(text) {
		drop := continued || slices.Contains(c.secretIncludes, strings.TrimSuffix(line, "\n")) || c.secret(line, harmless)
		if continued = drop && strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`); !drop {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (c Config) secret(line string, harmless func(string) bool) bool {
	pattern := setting()
	if filepath.Ext(c.Path) == ".fish" {
		pattern = fishSetting()
	}
	match := pattern.FindStringSubmatch(line)
	// A section's header must stay, or its settings would join the section before.
	return match != nil && !harmless(match[1]) && !strings.HasPrefix(strings.TrimSpace(line), "[")
}
