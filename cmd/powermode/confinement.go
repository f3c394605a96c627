package main

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"powermode/runner"
	"powermode/sandbox"
)

// addConfinementFlags adds the flags by which the operator, and nobody else, widens what commands may do.
func addConfinementFlags(flags *pflag.FlagSet, options *runner.Options) {
	options.Limits.Kind = sandbox.Auto
	flags.Var((*sandboxFlag)(&options.Limits.Kind), "sandbox", "how commands are confined: auto, namespace, landlock or none")
	flags.BoolVar(&options.Limits.Network, "network", false, "let commands reach the network")
	flags.StringSliceVar(&options.PassEnv, "env", nil, "pass the secret-looking variable `NAME` to commands; may be repeated")
	flags.StringSliceVar(&options.SetupEnv, "setup-env", nil, "pass the variable `NAME` to the first setup only; may be repeated")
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
