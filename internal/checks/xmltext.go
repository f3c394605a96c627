package checks

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"powermode/internal/lazy"
)

var (
	xmlEncoding    = lazy.Regexp(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w:.-]+)`)
	xmlDeclaration = lazy.Regexp(`<\?xml\s[^<>]*\?>`)
	xmlReference   = lazy.Regexp(`&#(x[[:xdigit:]]+|\d+);`)
)

// escapePicture stands for the escape character, which XML forbids, while a document is parsed.
const escapePicture = '␛'

// legalXML returns a document as UTF-8 that a parser accepts. Runners copy what tests print into their reports,
// whether XML allows it or not.
func legalXML(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(encodingOf(data).NewDecoder()), data) // bad bytes are replaced
	data = xmlDeclaration().ReplaceAll(data, nil)                                          // it no longer holds
	data = xmlReference().ReplaceAllFunc(data, func(reference []byte) []byte {
		digits, base := string(reference[2:len(reference)-1]), 10
		if digits[0] == 'x' {
			digits, base = digits[1:], 16
		}
		if code, _ := strconv.ParseInt(digits, base, 32); legalRune(rune(code)) != rune(code) {
			return []byte(string(legalRune(rune(code))))
		}
		return reference
	})
	return bytes.Map(legalRune, data)
}

// encodingOf is for a document with no byte order mark.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("<\x00")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\x00<")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if label := xmlEncoding().FindSubmatch(data); label != nil && !strings.HasPrefix(strings.ToLower(string(label[1])), "utf") {
		if declared, err := htmlindex.Get(string(label[1])); err == nil {
			return declared
		}
	}
	return unicode.UTF8
}

func legalRune(r rune) rune {
	switch {
	case r == '\x1b':
		return escapePicture
	case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xFFFE, r == 0xFFFF:
		return '\uFFFD'
	}
	return r
}

// withEscapes gives parsed text its escape characters back, so that colours can be taken out whole.
func withEscapes(text string) string { return strings.ReplaceAll(text, string(escapePicture), "\x1b") }
