package secrets

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// embedded finds the credentials inside a value, whatever it is called: a URL's password, a header, a field of a
// connection string, a token of a known shape.
func embedded(value string) (found []string) {
	for _, match := range append(labelled(value), tokens(value)...) {
		found = append(append(found, match), keyMaterial(match)...)
		if unescaped, err := url.PathUnescape(match); err == nil {
			found = append(found, unescaped)
		}
		if basic, err := base64.StdEncoding.DecodeString(match); err == nil {
			if _, password, ok := strings.Cut(string(basic), ":"); ok {
				found = append(found, password)
			}
		}
	}
	return found
}

const secretField = `(?i:password|passwd|passphrase|token|secret|signature|` +
	`(?:api|access|account|secret|private|subscription)[_-]?key)`

// label has one group for each way in which the text around a credential gives it away.
var label = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`://[^\s/:@]*:([^\s/]+)@`,
		`https?://([\w-]{20,})@`,
		`:(\S+)@(?:tcp[46]?|unix|cloudsql)\(`,
		`(?i:jdbc:oracle:)\w+:[^\s/@]+/(\S+)@`,
		`[?&]code=([\w%+/=-]{20,})`,
		`(?i:authorization: *\w+ +|(?:-token|api-key): *)([^\s'"]+)`,
		`Bearer +([\w.~+/=-]{20,})`,
		`(?:` + secretField + `|(?i:[;?&] ?(?:pwd|sig|key)))=([^\s;&'"$][^\s;&'"]*)`,
		secretField + `" *: *"([^"$-][^"]*)`,
		`(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{20,})`,
		`\.office(?:365)?\.com/webhook\w*/([\w@/-]{20,})`,
		`PRIVATE KEY-----([^-]+)-----END`,
	}, "|"))
})

// labelParts are such that every match of label holds one. They spare most runs the time that it takes.
var labelParts = strings.Fields("@ authorization bearer pass pwd token secret sig key hook code=")

func labelled(value string) (found []string) {
	lower := strings.ToLower(value)
	if !slices.ContainsFunc(labelParts, func(part string) bool { return strings.Contains(lower, part) }) {
		return nil
	}
	for _, groups := range label().FindAllStringSubmatch(value, -1) {
		found = append(found, strings.TrimSpace(strings.Join(groups[1:], "")))
	}
	return found
}

// Services start their tokens with a prefix. What follows one of the weakPrefixes has to look random as well, since
// names start so too.
var (
	tokenPrefixes = strings.Fields(`ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- sk-ant- sk-proj-
		sk-or- sk-svcacct- xoxa- xoxb- xoxp- xoxr- xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ sq0atp-
		sq0csp- dop_v1_ dckr_pat_ sntrys_ sntryu_ lin_api_ glsa_ GOCSPX- ya29. AGE-SECRET-KEY-`)
	weakPrefixes = strings.Fields(`sk- sk_ gsk_ xai- hf_ npm_ pypi- rubygems_ hvs. SG. AKIA ASIA AIza eyJ`)
)

// tokens finds the words that have the shape of a service's token.
func tokens(value string) (found []string) {
	const shortest = 20
	endsWord := func(r rune) bool { return endsRun(r) && !strings.ContainsRune("_-.", r) }
	for word := range strings.FieldsFuncSeq(value, endsWord) {
		starts := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
		switch {
		case len(word) < shortest:
		case starts("eyJ") && strings.Count(word, ".") < 2: // any JSON in base64, and no signed token
		case slices.ContainsFunc(tokenPrefixes, starts), slices.ContainsFunc(weakPrefixes, starts) && holdsRandomRun(word):
			found = append(found, strings.TrimRight(word, "."))
		}
	}
	return found
}

func holdsRandomRun(word string) bool {
	const shortest = 16
	return slices.ContainsFunc(strings.FieldsFunc(word, endsRun), func(run string) bool {
		return len(run) >= shortest && (looksRandom(run) || run != strings.ToLower(run))
	})
}

func endsRun(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
