package secrets

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const (
	canary = "canary-0123456789abcdef"
	keyPEM = "-----BEGIN PRIVATE KEY-----\ncanaryAAAA0000canaryBBBB1111\ncanaryCCCC2222canaryDDDD3333\n-----END PRIVATE KEY-----\n"
)

type repository struct {
	settings []string
	holds    string
	searches int
}

func (r *repository) Settings() []string { return r.settings }
func (r *repository) Committed(value string) bool {
	r.searches++
	return strings.Contains(r.holds, value)
}

func TestEnviron(t *testing.T) {
	kept := []string{
		"PATH=/bin:/" + canary, "PWD=/src", "GIT_AUTHOR_NAME=a", "TOKENIZERS_PARALLELISM=false", "KEYBOARD=us", "GOPRIVATE=example.invalid",
		"API_URL=https://example.invalid:8443/a@b", "REMOTE=ssh://git@example.invalid/x", "DB_NAME=postgres", "PASSED_TOKEN=x",
	}
	withheld := []string{
		"OPENAI_API_KEY=x", "GH_TOKEN=" + canary, "PGPASSWORD=postgres", "MYSQL_PWD=x", "SYSTEM_ACCESSTOKEN=x", "npm_config__authToken=x",
		"INPUT_GITHUB-TOKEN=x", "COPY=a " + canary, "DATABASE_URL=postgres://u:pw@localhost/db", "CACHE=redis://:pw@localhost",
		"OPTS=-Ddb.password=x", "BOT=ghp_" + strings.Repeat("a", 36), "DEPLOY=" + keyPEM,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_VALUE_0=Authorization: Bearer x",
	}
	if got := Find(slices.Concat(kept, withheld)).Environ("PASSED_TOKEN"); !slices.Equal(got, kept) {
		t.Errorf("got %q, want %q", got, kept)
	}
}

func TestPlainlyNamedVariablesThatHoldSecrets(t *testing.T) {
	const random = "Canary0123456789Canary0123456789"
	for _, value := range []string{
		"sk_live_" + random, "rk_test_" + random, "whsec_" + random, "npm_" + random, "hf_" + random, "sk-" + random,
		"AKIA" + "CANARY0123456789", "AIza" + random, "SG." + random + "." + random, "eyJhbGciOiJub25lIn0.e30." + random,
		"--with sk_live_" + random + " --fast", "Bearer " + random, "X-Api-Key: " + random,
		"Endpoint=sb://bus.invalid/;SharedAccessKeyName=root;SharedAccessKey=" + random + "=",
		"Server=db;Uid=me;Pwd=" + random, "https://blob.invalid/c?sv=1&sig=" + random, "https://maps.invalid/?key=" + random,
		`{"user": "me", "clientSecret": "` + random + `"}`, "https://hooks.slack.com/services/T0/B0/" + random,
		"me:" + random + "@tcp(h:3306)/db", "jdbc:oracle:thin:scott/" + random + "@h", "https://f.invalid/api?code=" + random,
		"https://a.webhook.office.com/webhookb2/1-2@3-4/IncomingWebhook/" + random + "/5-6",
	} {
		s := Find([]string{"PLAIN=" + value})
		if masked := s.Mask(value); len(s.Environ()) > 0 || strings.Contains(strings.ToLower(masked), "canary") {
			t.Errorf("%s: commands get %q, and logs %q", value, s.Environ(), masked)
		}
	}
	for _, value := range []string{
		"pk_live_" + random, "npm_config_update_notifier", "sk-learn-upgrade-to-version-2", "/opt/hf_transfer_downloads/bin",
		"-Dsonar.projectKey=a-project-of-ours", "ASIA_PACIFIC_SOUTH_EAST_1", "eyJhIjoiYmFzZTY0IG9mIEpTT04ifQ", random,
		"me@tcp(h:3306)/db", "jdbc:oracle:thin:@//h:1521/db", "https://shop.invalid/?code=NL",
	} {
		if withheld := Find([]string{"PLAIN=" + value}).Withheld(); len(withheld) > 0 {
			t.Errorf("%s is withheld", value)
		}
	}
}

func TestCheckPass(t *testing.T) {
	s := Find([]string{"ANTHROPIC_API_KEY=" + canary, "ALIAS_KEY=" + canary, "HEADER=x " + canary, "NPM_TOKEN=another-0123456789"})
	for name, allowed := range map[string]bool{"NPM_TOKEN": true, "UNSET": true, "ANTHROPIC_API_KEY": false, "GROQ_API_KEY": false, "ALIAS_KEY": false, "HEADER": false, "A=" + canary: false} {
		if err := s.CheckPass([]string{name}); (err == nil) != allowed || err != nil && s.In(err.Error()) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMaskFindsEachForm(t *testing.T) {
	const odd = `canary "q"<\&/+ 0123`
	account, _ := json.Marshal(map[string]string{"type": "service_account", "private_key": strings.ToUpper(keyPEM)})
	s := Find([]string{"A_TOKEN=" + odd + "\n", "SSH_KEY=" + keyPEM, "GOOGLE_CREDENTIALS=" + string(account), "DB=mysql://u:canary%2Fpassword1@localhost"})
	s.Learn(&repository{settings: []string{
		"http.https://example.invalid/.extraheader=AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+canary)),
		"remote.origin.url=https://ci:canary-job-token@example.invalid/x", "user.signingkey=public-0123456789",
	}})
	once, _ := json.Marshal(odd)
	twice, _ := json.Marshal(string(once))
	for _, text := range []string{
		odd, string(once), string(twice), url.QueryEscape(odd), canary, "canary-job-token", "canary/password1",
		strings.ReplaceAll(keyPEM, "\n", "\r\n2\t+"), strings.ToUpper(keyPEM),
	} {
		if masked := s.Mask(text); !s.In(text) || strings.Contains(strings.ToLower(masked), "canary") {
			t.Errorf("%q is masked as %q", text, masked)
		}
	}
	if plain := `"type": "service_account" -----BEGIN PRIVATE KEY----- public-0123456789`; s.Mask(plain) != plain {
		t.Errorf("masked too much: %q", s.Mask(plain))
	}
}

func TestCommittedValuesAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	repo := &repository{holds: "test-database-password sk-no-key-required " + canary}
	s := Find([]string{"DB_PASSWORD=test-database-password", "GROQ_API_KEY=sk-no-key-required", "OPENAI_API_KEY=" + canary, "PGPASSWORD=postgres", "CREDENTIALS=" + dir, "AUTH_METHOD=scram-sha-256"})
	s.Learn(repo)
	if s.Environ(); s.Mask("nothing here") != "nothing here" || repo.searches > 0 {
		t.Errorf("the repository was searched %d times before any value was met", repo.searches)
	}
	const plain = "test-database-password postgres sk-no-key-required scram-sha-256 "
	for range 2 {
		if got := s.Mask(plain + dir + canary); got != plain+dir+mask || repo.searches != 2 {
			t.Errorf("got %q after %d searches", got, repo.searches)
		}
	}
	if s.Added(canary, "x"+canary) || !s.Added(canary, canary+canary) {
		t.Error("only a further copy of a key is an addition")
	}
}

type buffer struct{ strings.Builder }

func (*buffer) Close() error { return nil }

// Secrets here are drawn from JSON's own punctuation, and overlap each other and their surroundings.
func TestMaskProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = `n1"\,:<ab`[random.IntN(9)]
		}
		return string(text)
	}
	for range 2000 {
		first := noise(minLength + random.IntN(70))
		second := first[6:] + noise(6)
		s := Find([]string{"A_TOKEN=" + first, "B_TOKEN=" + second})
		text := noise(random.IntN(9)) + "\n" + first[1:] + " " + first + second[len(second)-6:] + noise(random.IntN(9)) + second + first[:random.IntN(9)]
		masked := s.Mask(text)
		if strings.Contains(masked, first) || strings.Contains(masked, second) {
			t.Fatalf("%q is masked as %q", text, masked)
		}

		var streamed buffer
		w := s.Writer(&streamed)
		for part := range slices.Chunk([]byte(text), 1+random.IntN(20)) {
			_, _ = w.Write(part)
		}
		if w.Close(); streamed.String() != masked {
			t.Fatalf("streamed %q, want %q", streamed.String(), masked)
		}

		type record struct {
			Text string
			Data []byte
		}
		line, _ := json.Marshal(record{text, []byte(text)})
		var got record
		if err := json.Unmarshal([]byte(s.MaskJSON(string(line))), &got); err != nil || got.Text != masked || len(got.Data) != len(text) || s.In(string(got.Data)) {
			t.Fatalf("%s is masked as %q (%v)", line, got, err)
		}
	}
}

func TestWriterHoldsBackOnlyWhatMayBeSecret(t *testing.T) {
	var out buffer
	_, _ = io.WriteString(Find([]string{"A_TOKEN=" + canary}).Writer(&out), "prompt> canary-01")
	if out.String() != "prompt> " {
		t.Errorf("wrote %q", out.String())
	}
}
