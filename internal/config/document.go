// Package config reads task files and .neuralinverseagent, strictly: whatever it does not understand is
// an error that names the file, the line and the fix.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"powermode/internal/lazy"
	"powermode/internal/parse"
)

// MaxFileSize bounds a task or config file, in bytes.
const MaxFileSize = 1 << 20

// lineError is a mistake at a line of the file being read.
type lineError struct {
	line int
	text string
}

func (e *lineError) Error() string { return e.text }

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &lineError{node.Line, fmt.Sprintf(format, args...)}
}

// inFile prefixes err with the place that it is about.
func inFile(path string, err error) error {
	if at, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", path, at.line, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// readText returns a file as UTF-8 with LF line ends.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textOf(path, file)
}

func textOf(path string, file io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxFileSize {
		return nil, fmt.Errorf("%s: larger than 1 MiB, the limit for task and config files", path)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, inFile(path, err)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if at := bytes.IndexFunc(text, func(r rune) bool { return r == 0 || r == '\uFFFD' }); at >= 0 {
		return nil, inFile(path, &lineError{1 + bytes.Count(text[:at], []byte("\n")), "not UTF-8 text; save the file as UTF-8"})
	}
	return text, nil
}

var parserLine = lazy.Regexp(`^\w+: line (\d+)(?:, column \d+)?: (.*)`)

// syntaxError restates a parser's complaint as a lineError.
func syntaxError(err error, hint string) error {
	if errors.Is(err, parse.ErrLimit) {
		return err
	}
	match := parserLine().FindStringSubmatch(err.Error())
	if match == nil {
		return &lineError{1, err.Error() + "; " + hint}
	}
	line, _ := strconv.Atoi(match[1])
	return &lineError{line, match[2] + "; " + hint}
}
