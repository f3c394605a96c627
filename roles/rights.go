package roles

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/roles/tools"
)

// rights is what one session may call.
type rights struct {
	role   Role
	config *config.Config
}

// admit enforces the whitelist and the permissions, whatever was offered.
func (r rights) admit(name string) (tools.Tool, error) {
	tool, listed := r.role.tool(name)
	if !listed {
		var offered []string
		for _, spec := range r.offered() {
			offered = append(offered, spec.Name)
		}
		if slices.ContainsFunc(all, func(role Role) bool { _, has := role.tool(name); return has }) {
			return tool, &tools.Denied{Rule: fmt.Sprintf("the %s role has no %s; its tools are %s", r.role.Name, name, strings.Join(offered, ", "))}
		}
		return tool, fmt.Errorf("there is no tool %q; %s", name, config.Suggest(name, offered))
	}
	switch permission := r.permission(tool); permission.Level {
	case config.Ask:
		return tool, &tools.Denied{Rule: fmt.Sprintf(`%s is "ask" by %s, and nobody is here to ask; permissions.%[1]s: "allow" would let it run`, name, permission.Setting)}
	case config.Deny:
		return tool, &tools.Denied{Rule: fmt.Sprintf(`%s is "deny" by %s; permissions.%[1]s: "allow" would let it run`, name, permission.Setting)}
	default:
		return tool, nil
	}
}

// offered describes the tools that are not denied.
func (r rights) offered() (specs []model.Tool) {
	for _, tool := range r.role.Tools {
		if r.permission(tool).Level != config.Deny {
			specs = append(specs, tool.Spec())
		}
	}
	return specs
}

func (r rights) permission(tool tools.Tool) config.Permission {
	if tool.Effect == tools.EndsTurn {
		return config.Permission{Level: config.Allow} // a role can always finish
	}
	return r.config.Permission(tool.Name)
}
