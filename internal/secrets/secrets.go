// Package secrets keeps keys and tokens out of commands, requests, reports and commits.
package secrets

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// minLength keeps values such as "true" or "postgres" from being masked wherever they occur.
const minLength = 12

// Set is the secrets that a run knows of. Once it is set up, it is safe for concurrent use.
type Set struct {
	environ []string
	secrets []*secret
	// committed is nil until there is a repository.
	committed func(value string) bool
}

type secret struct {
	value string
	forms []form
	// provider marks a model provider's key, which the operator cannot pass to a command.
	provider bool
	// public is asked only once the value has been met somewhere, since it searches the repository.
	public func() bool
}

// Find collects the secrets of an environment given as NAME=value pairs.
func Find(environ []string) *Set {
	s := &Set{environ: environ}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		s.addSetting(name, value)
	}
	return s
}

// Repository is the checkout that a run works on.
type Repository interface {
	// Settings is git's configuration, as key=value pairs.
	Settings() []string
	// Committed reports whether a file of HEAD holds the value.
	Committed(value string) bool
}

// Learn adds the credentials in a repository's git configuration, and from then on leaves alone the
// values that it has committed. It must be called before the set is shared.
func (s *Set) Learn(repo Repository) {
	s.committed = repo.Committed
	for _, pair := range repo.Settings() {
		// Names say little here: user.signingKey is public, and credential.helper is a program.
		for _, value := range embedded(pair) {
			s.add(value, formsOf, false)
		}
	}
}

func (s *Set) addSetting(name, value string) {
	for _, inner := range embedded(value) {
		s.add(inner, formsOf, false)
	}
	if value = strings.TrimSpace(value); !secretName(name) || describes(name, value) {
		return
	}
	s.add(value, formsOf, IsProviderKey(name))
	for _, part := range keyMaterial(value) {
		s.add(part, literal, false)
	}
}

func (s *Set) add(value string, spell func(string) []form, provider bool) {
	if len(value) < minLength {
		return
	}
	if i := slices.IndexFunc(s.secrets, func(known *secret) bool { return known.value == value }); i >= 0 {
		s.secrets[i].provider = s.secrets[i].provider || provider
		return
	}
	added := &secret{value: value, forms: spell(value), provider: provider}
	added.public = sync.OnceValue(func() bool {
		// A key that was committed by mistake still works. A placeholder, such as sk-no-key-required, never did.
		if added.provider && looksRandom(value) {
			return false
		}
		return s.committed != nil && s.committed(value)
	})
	s.secrets = append(s.secrets, added)
}

// CheckPass refuses to pass variables to commands if one is, or holds, a provider's key.
func (s *Set) CheckPass(names []string) error {
	for _, name := range names {
		if before, _, assigns := strings.Cut(name, "="); assigns || name == "" {
			return fmt.Errorf("give only the name of a variable (%q), and set its value in the environment", before)
		}
		if IsProviderKey(name) {
			return fmt.Errorf("%s is a model provider's key, which no command may have; give the tests a key of their own, under another name", name)
		}
	}
	for _, pair := range s.Named(names) {
		name, value, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc(s.secrets, func(known *secret) bool { return known.provider && known.count(value) > 0 }) {
			return fmt.Errorf("%s holds a model provider's key, which no command may have", name)
		}
	}
	return nil
}

// Named returns those of the variables that are set, secret or not, as NAME=value pairs.
func (s *Set) Named(names []string) []string {
	return slices.DeleteFunc(slices.Clone(s.environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(names, name)
	})
}

// Environ returns the variables that a command may see: those that are not secret, and those named.
func (s *Set) Environ(pass ...string) []string {
	withheld := s.Withheld(pass...)
	return slices.DeleteFunc(slices.Clone(s.environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(withheld, name)
	})
}

// Withheld names the variables that Environ leaves out.
func (s *Set) Withheld(pass ...string) (names []string) {
	for _, pair := range s.environ {
		name, value, _ := strings.Cut(pair, "=")
		// Nothing runs without these two, which a "secret" such as SONAR_PROJECT_KEY may be part of.
		if name == "PATH" || name == "HOME" || slices.Contains(pass, name) {
			continue
		}
		if secretName(name) || len(embedded(value)) > 0 || s.In(value) {
			names = append(names, name)
		}
	}
	if slices.ContainsFunc(names, isGitSetting) {
		names = append(names, "GIT_CONFIG_COUNT") // git refuses to run if one of those it counts is missing
	}
	return names
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool { return s.Added("", text) }

// Added reports whether after holds some secret more often than before does.
func (s *Set) Added(before, after string) bool {
	return slices.ContainsFunc(s.secrets, func(known *secret) bool {
		return known.count(after) > known.count(before) && !known.public()
	})
}

func (k *secret) count(text string) (n int) {
	for _, form := range k.forms {
		n += strings.Count(text, form.text)
	}
	return n
}
