// Package parse reads the structured files of a repository, whose bytes anyone may have written. It adds to each
// library the limits that the library lacks, so that no file can exhaust the stack, the memory or the time.
package parse

import (
	"errors"
	"fmt"
	"io/fs"
)

const (
	// MaxSize is the most bytes in a file.
	MaxSize = 16 << 20
	// A library builds its whole tree, at hundreds of bytes for each value, before that can be measured. So values
	// are counted first, by their punctuation. YAML needs none, and is limited by its size.
	maxJSONMarks, maxTOMLMarks, maxYAMLSize = 500_000, 1_000_000, 1 << 20
	// maxDepth is the most levels of lists and tables.
	maxDepth = 200
	// maxKeys is the most that a library of YAML or TOML is left to compare, each with all the others.
	maxKeys = 5000
	// maxGrowth is how much longer a document may get when each alias, and each value's whole key, is spelt out.
	maxGrowth = 16 << 20
)

// ErrLimit is in the error for a file that may be valid, but is not read.
var ErrLimit = errors.New("the limit for one file")

var (
	errSize     = fmt.Errorf("more than %d MiB, %w", MaxSize>>20, ErrLimit)
	errYAMLSize = fmt.Errorf("more than %d MiB of YAML, %w", maxYAMLSize>>20, ErrLimit)
	errValues   = fmt.Errorf("too many values, past %w", ErrLimit)
	errDepth    = fmt.Errorf("more than %d levels of nesting, %w", maxDepth, ErrLimit)
	errKeys     = fmt.Errorf("more than %d keys together, %w", maxKeys, ErrLimit)
	errGrowth   = fmt.Errorf("aliases or keys that expand to more than %d MiB, %w", maxGrowth>>20, ErrLimit)
)

// File is fs.ReadFile for a path that may lead to a device, a pipe or a huge file.
func File(files fs.FS, name string) ([]byte, error) {
	switch info, err := fs.Stat(files, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("%s: %w", name, errSize)
	}
	return fs.ReadFile(files, name)
}

// decode runs a library's Unmarshal, once a trial has shown the document to be within the limits.
func decode(unmarshal func([]byte, any) error, data []byte, into any) error {
	var document any
	if err := unmarshal(data, &document); err != nil {
		return err
	}
	room := maxGrowth + 4*len(data)
	if err := weigh(document, 0, 0, &room); err != nil {
		return err
	}
	return unmarshal(data, into)
}

// weigh takes from room the length of each value's whole key.
func weigh(value any, depth, keyLength int, room *int) error {
	switch *room -= keyLength; {
	case depth > maxDepth:
		return errDepth
	case *room < 0:
		return errGrowth
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := weigh(item, depth+1, 0, room); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, item := range value {
			if err := weigh(item, depth+1, keyLength+len(key), room); err != nil {
				return err
			}
		}
	}
	return nil
}
