package secrets

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
)

var providerKeys = []string{
	"OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY",
	"DEEPSEEK_API_KEY", "OPENROUTER_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
	"VERTEX_ACCESS_TOKEN", "OLLAMA_API_KEY", "VLLM_API_KEY", "LLAMA_API_KEY",
}

// IsProviderKey reports whether a variable is one that a model provider's key is read from.
func IsProviderKey(name string) bool { return slices.Contains(providerKeys, name) }

var (
	// secretWords count only as a whole word of a name, and secretEndings also at the end of one, as in PGPASSWORD.
	secretWords   = []string{"key", "keys", "pass", "pwd", "pw", "auth", "authorization", "pat", "dsn", "jwt", "cookie", "webhook", "creds", "sshpass"}
	secretEndings = []string{
		"token", "secret", "secrets", "password", "passwd", "passphrase", "credential", "credentials",
		"apikey", "accesskey", "secretkey", "privatekey", "signingkey", "sshkey",
	}
)

func secretName(name string) bool {
	if name == "PWD" || isGitSetting(name) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, word) || hasSuffix(word, secretEndings...)
	})
}

func isGitSetting(name string) bool {
	return strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// describes tells a variable that says where a secret is kept, or how it is used, from the secret itself.
func describes(name, value string) bool {
	if hasSuffix(strings.ToLower(name), "_file", "_path", "_dir", "_name", "_method", "_type", "_mode", "_host", "_endpoint", "_provider", "_helper") {
		return true
	}
	if !path.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

func looksRandom(value string) bool {
	const longerThanPlaceholders = 32
	return len(value) >= longerThanPlaceholders || strings.ContainsAny(value, "0123456789")
}

// keyMaterial picks the random-looking runs out of a value of many lines or fields. Such a value is rarely
// met whole: line numbers, a diff's signs or another indentation come between its parts.
func keyMaterial(value string) []string {
	if !strings.ContainsAny(value, "\n{") && !strings.Contains(value, `\n`) {
		return nil
	}
	runs := strings.FieldsFunc(strings.ReplaceAll(value, `\n`, "\n"), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/=_-", r)
	})
	const leastRun = 20
	return slices.DeleteFunc(runs, func(run string) bool { return len(run) < leastRun || !looksRandom(run) })
}

// secretFiles does not depend on the toolchains, so that it holds for whoever asks.
var secretFiles = []string{
	".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".dev.vars",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
}

// IsFile reports whether a file's name marks it as a .env file or a key. Templates and certificates are not.
// It is no test for folders: one named .env is a virtualenv.
func IsFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch {
	case hasSuffix(base, ".example", ".sample", ".template", ".dist"):
		return false
	case hasSuffix(base, ".json", ".yml", ".yaml", ".toml", ".ini", ".properties"):
		stem := strings.TrimSuffix(base, path.Ext(base))
		if hasSuffix(stem, "secret", "secrets", "credentials", "service-account", "service_account", ".tfvars") {
			return true
		}
	case strings.HasSuffix(base, ".pem"):
		return strings.Contains(base, "key") ||
			!hasSuffix(base, "cert.pem", "certs.pem", "chain.pem", "bundle.pem", "roots.pem", "ca.pem")
	}
	return slices.Contains(secretFiles, base) || strings.HasPrefix(base, ".env.") ||
		hasSuffix(base, ".env", ".key", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore", ".tfvars", ".tfstate")
}
