//go:build !linux

package sandbox

import "errors"

func newNamespace(Options, *veil) (veiled, error) { return nil, errors.ErrUnsupported }
