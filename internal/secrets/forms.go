package secrets

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const mask = "***"

// form is one way to spell a secret, and what takes its place.
type form struct{ text, mask string }

func literal(value string) []form { return []form{{value, mask}} }

// formsOf lists a value as programs print it: plain, in a URL, in JSON, in JSON within JSON, and in base64.
func formsOf(value string) []form {
	texts := []string{value, url.QueryEscape(value), url.PathEscape(value), url.User(value).String()}
	for _, html := range []bool{false, true} {
		texts = append(texts, escapeJSON(value, html), escapeJSON(escapeJSON(value, html), false))
	}
	slices.Sort(texts)
	var forms []form
	for _, text := range slices.Compact(texts) {
		forms = append(forms, form{text, mask})
	}
	// Encoded stars of the same length keep the base64 around them valid.
	stars := strings.Repeat("*", len(value))
	for offset := range 3 {
		forms = append(forms, form{base64At(value, offset), base64At(stars, offset)})
	}
	const wrap = 76 // where the base64 program breaks its lines
	if text, starred := base64At(value, 0), base64At(stars, 0); len(text) > wrap {
		for at := 0; at+minLength <= len(text); at += wrap {
			end := min(at+wrap, len(text))
			forms = append(forms, form{text[at:end], starred[at:end]})
		}
	}
	return forms
}

// base64At returns the characters that depend on value alone, when it is encoded offset bytes into a text.
func base64At(value string, offset int) string {
	encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
	return encoded[(offset*8+5)/6 : (offset+len(value))*8/6]
}

// escapeJSON returns text as it stands between a JSON string's quotes.
func escapeJSON(text string, html bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(text) // strings always encode
	return out.String()[1 : out.Len()-len("\"\n")]
}
