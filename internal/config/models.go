package config

import "powermode/internal/model/catalog"

// ModelSettings is the config's keys about models. None of them can name a host: that is for the operator.
type ModelSettings struct {
	Model string `yaml:"model"`
	// Models maps a role to the models that it escalates through.
	Models map[RoleName][]string `yaml:"models"`
	// Effort says how hard a role's model reasons.
	Effort map[RoleName]string `yaml:"effort" oneOf:"none minimal low medium high xhigh max"`
	// ModelInfo corrects or adds to what is known of a model, by its name as given.
	ModelInfo map[string]catalog.Override `yaml:"modelInfo"`
	// ModelTimeout is how long a provider may stay silent.
	ModelTimeout Duration `yaml:"modelTimeout"`
}
