package tools

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"powermode/roles/tools/search"
)

// utf16Of returns the encoding that a file's byte order mark names, or nil. The mark stays in the text.
func utf16Of(start []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// isLegacy reports whether data is in some 8-bit encoding, rather than UTF-8 with or without stray bytes.
func isLegacy(data []byte) bool {
	return !utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// decodeFile returns a file as text, and the encoding that gives its bytes back exactly. Latin-1 does so
// for every 8-bit encoding.
func decodeFile(data []byte) (string, encoding.Encoding, error) {
	codec := utf16Of(data)
	switch {
	case codec != nil:
	case search.IsBinary(data):
		return "", nil, errors.New("it is a binary file")
	case isLegacy(data):
		codec = charmap.ISO8859_1
	default:
		return string(data), encoding.Nop, nil
	}
	text, err := codec.NewDecoder().Bytes(data)
	if back, _ := codec.NewEncoder().Bytes(text); err != nil || !bytes.Equal(back, data) {
		return "", nil, errors.New("it is not valid UTF-16, and an edit would damage it")
	}
	return string(text), codec, nil
}

// showLine returns a line of a file as valid UTF-8.
func showLine(line []byte) string {
	if isLegacy(line) {
		line, _ = charmap.ISO8859_1.NewDecoder().Bytes(line) // every byte is valid Latin-1
	}
	return strings.ToValidUTF8(strings.TrimPrefix(string(line), "\uFEFF"), "\uFFFD")
}
