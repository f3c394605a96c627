//go:build !linux

package workspace

import "errors"

// Watch would notice which of some files are opened.
func (v *View) Watch(names []string) (opened func() (map[string]bool, error)) {
	return func() (map[string]bool, error) {
		if len(names) == 0 {
			return nil, nil
		}
		return nil, errors.New("only Linux can tell")
	}
}
