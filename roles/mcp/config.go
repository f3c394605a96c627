// Package mcp offers the tools of Model Context Protocol servers to a model.
package mcp

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"powermode/internal/parse"
	"powermode/internal/secrets"
	"powermode/roles/tools"
)

// Server is one entry of an mcpServers file: a command, or a URL.
type Server struct {
	Name     string            `json:"-"`
	Type     string            `json:"type"`
	Command  string            `json:"command"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Disabled bool              `json:"disabled"`
}

// Load reads an mcpServers file, and fills in ${NAME} and ${NAME:-default} from environ. Keys that it does
// not know are passed over, since other programs read the same file.
func Load(path string, environ []string) ([]Server, error) {
	entries, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("--mcp-config %s: %w", path, err)
	}
	var servers []Server
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server := entries[name]
		if server.Name = name; server.Disabled {
			continue
		}
		if err := errors.Join(server.expand(environ), server.check()); err != nil {
			return nil, fmt.Errorf("--mcp-config %s: server %q: %w", path, name, err)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func read(path string) (map[string]Server, error) {
	const limit = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(tools.Decoded(file), limit+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return nil, errors.New("it is over 1 MiB, the limit")
	}
	var config struct {
		Servers map[string]Server `json:"mcpServers"`
	}
	if err := parse.JSON(text, &config); err != nil {
		return nil, err
	}
	if config.Servers == nil {
		return nil, errors.New(`it has no "mcpServers"`)
	}
	return config.Servers, nil
}

func (s *Server) expand(environ []string) (err error) {
	variable := regexp.MustCompile(`\$\{(\w+)(:-([^}]*))?\}`)
	fill := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(use string) string {
			match := variable.FindStringSubmatch(use)
			name, hasDefault := match[1], match[2] != ""
			at := slices.IndexFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
			switch {
			case secrets.IsProviderKey(name):
				err = fmt.Errorf("%s is a model provider's key, which no server may have; give it a key of its own, under another name", name)
			case at >= 0 && (!hasDefault || environ[at] != name+"="):
				return environ[at][len(name)+1:]
			case !hasDefault:
				err = fmt.Errorf("the variable %s is not set", name)
			}
			return match[3]
		})
	}
	s.Command, s.URL = fill(s.Command), fill(s.URL)
	for i, arg := range s.Args {
		s.Args[i] = fill(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for key, value := range values {
			values[key] = fill(value)
		}
	}
	return err
}

func (s *Server) check() error {
	address, err := url.Parse(s.URL)
	switch {
	case !slices.Contains([]string{"", "stdio", "http", "streamable-http", "streamableHttp"}, s.Type):
		return fmt.Errorf("its type is %q; use stdio, or http for streamable HTTP", s.Type)
	case (s.Command == "") == (s.URL == ""):
		return errors.New("give it either a command or a url")
	case s.Type != "" && (s.Type == "stdio") != (s.URL == ""):
		return errors.New("type stdio goes with a command, and http with a url")
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("its url must start with http:// or https://")
	}
	return nil
}

// Environ is the server's own variables, as NAME=value pairs.
func (s Server) Environ() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		pairs = append(pairs, name+"="+s.Env[name])
	}
	return pairs
}

// secrets returns the credentials in the server's entry, which the run's own environment may not hold.
func (s Server) secrets() *secrets.Set {
	pairs := append(s.Environ(), "URL="+s.URL, "ARGUMENTS="+strings.Join(s.Args, " "))
	for name, value := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			name, value = "TOKEN", value[strings.LastIndexByte(value, ' ')+1:]
		}
		pairs = append(pairs, strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+value)
	}
	return secrets.Find(pairs)
}

// HoldsSecret reports whether the server's process would have a credential: its own, or one of known.
func (s Server) HoldsSecret(known *secrets.Set) bool {
	return len(s.secrets().Withheld()) > 0 || known.In(strings.Join(slices.Concat(s.Args, s.Environ()), "\n"))
}
