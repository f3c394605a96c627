package plain

import (
	"bytes"

	"powermode/internal/lazy"
)

// CI systems obey commands in a job's log. Those of GitLab and Jenkins need control characters, which Text removes.
var (
	// hashCommand is ##[…] for GitHub, ##vso[…] for Azure, ##teamcity[…] and the like, anywhere in a line. An agent
	// written in .NET may overlook characters that have no width.
	hashCommand = lazy.Regexp(`(#\p{Cf}*#)([\w\p{Cf}]*\[|vso)`)
	// colonCommand is GitHub's at the start of a line, and Travis's anywhere.
	colonCommand = lazy.Regexp(`(?m)(^[\pZ\p{Cf}\t]*:|travis_(?:fold|time))(\p{Cf}*:)`)
	// groupHeading is Buildkite's.
	groupHeading = lazy.Regexp(`(?m)^(---|\+\+\+|~~~|\^\^\^) `)
)

// Inert is Text with a space put into whatever a CI system would take for a command.
func Inert(s string) string {
	s = hashCommand().ReplaceAllString(Text(s), "$1 $2")
	return groupHeading().ReplaceAllString(colonCommand().ReplaceAllString(s, "$1 $2"), " $0")
}

// InertJSON returns the same line of JSON, spelt so that it holds no command.
func InertJSON(line []byte) []byte {
	return hashCommand().ReplaceAllFunc(line, func(command []byte) []byte {
		return bytes.ReplaceAll(command, []byte("#"), []byte(`\u0023`))
	})
}
