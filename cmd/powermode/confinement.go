package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"powermode/runner"
	"powermode/sandbox"
)

// addConfinementFlags adds the flags by which the operator, and nobody else, widens what commands may do.
func addConfinementFlags(flags *pflag.FlagSet, options *runner.Options) {
	options.Limits.Kind = sandbox.Auto
	flags.Var((*sandboxFlag)(&options.Limits.Kind), "sandbox", "how commands are confined: auto, namespace, landlock or none")
	flags.BoolVar(&options.Limits.Network, "network", false, "let commands reach the network")
	flags.Var((*servicesFlag)(&options.Limits.Services), "allow-port", "let commands reach one service, such as a CI database; may be repeated")
	flags.Var((*readableFlag)(&options.Limits.Readable), "allow-read",
		"let commands read a file or folder that is otherwise hidden; may be repeated")
	flags.BoolVar(&options.Limits.SetupCredentials, "setup-credentials", false, "let the first setup read the logins in ~/.npmrc, pip.conf, ~/.m2 and the like")
	flags.StringSliceVar(&options.PassEnv, "env", nil, "pass the secret-looking variable `NAME` to commands; may be repeated")
	flags.StringSliceVar(&options.SetupEnv, "setup-env", nil, "pass the variable `NAME` to the first setup only; may be repeated")
	flags.StringVar(&options.MCPConfig, "mcp-config", "", "offer the tools of the MCP servers in this `file`")
}

type sandboxFlag sandbox.Kind

func (f *sandboxFlag) String() string { return string(*f) }
func (f *sandboxFlag) Type() string   { return "KIND" }

func (f *sandboxFlag) Set(value string) error {
	if !slices.Contains([]sandbox.Kind{sandbox.Auto, sandbox.Namespace, sandbox.Landlock, sandbox.None}, sandbox.Kind(value)) {
		return errors.New("use auto, namespace, landlock or none")
	}
	*f = sandboxFlag(value)
	return nil
}

type servicesFlag []sandbox.Service

func (f *servicesFlag) Type() string { return "[HOST:]PORT" }

func (f *servicesFlag) String() string {
	var names []string
	for _, service := range *f {
		names = append(names, service.String())
	}
	return strings.Join(names, ",")
}

// Set takes a list too, since a variable cannot be repeated.
func (f *servicesFlag) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		service, err := sandbox.ParseService(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		*f = append(*f, service)
	}
	return nil
}

type readableFlag []string

func (f *readableFlag) Type() string   { return "PATH" }
func (f *readableFlag) String() string { return strings.Join(*f, ",") }

// Set takes a list too, since a variable cannot be repeated.
func (f *readableFlag) Set(value string) error {
	names := []string{value}
	if _, err := os.Stat(value); err != nil { // else the commas are part of its name
		names = strings.Split(value, ",")
	}
	for _, name := range names {
		path, err := sandbox.ParseReadable(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		*f = append(*f, path)
	}
	return nil
}
