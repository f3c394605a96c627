package config

// ModelSettings is the config's keys about models.
type ModelSettings struct {
	Model string `yaml:"model"`
	// Models maps a role to the models that it escalates through.
	Models map[RoleName][]string `yaml:"models"`
}
