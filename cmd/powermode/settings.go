package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// applyEnvironment gives each flag that was not passed the value of its POWERMODE_… variable, if that is set.
// Going through the flag means that both are parsed alike.
func applyEnvironment(cmd *cobra.Command, _ []string) (err error) {
	settings := viper.New()
	settings.SetEnvPrefix("POWERMODE")
	settings.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	settings.AutomaticEnv()
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if err != nil || flag.Changed || flag.Name == "help" || flag.Name == "version" || !settings.IsSet(flag.Name) {
			return
		}
		if setErr := cmd.Flags().Set(flag.Name, settings.GetString(flag.Name)); setErr != nil {
			err = fmt.Errorf("POWERMODE_%s: %w", strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")), setErr)
		}
	})
	return err
}
