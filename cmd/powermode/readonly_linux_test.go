package main

import (
	"os"
	"strings"
	"testing"
)

func TestReadOnlyRepositoryCostsNoToken(t *testing.T) {
	eachSandbox(t, confining, calcProject, func(t *testing.T, c *confined) {
		if !c.ordinary && os.Geteuid() == 0 {
			t.Skip("no mode binds root")
		}
		c.sh("chmod -R a-w .git")
		defer c.sh("chmod -R u+w .git")
		c.powermode("run", "--verify", "true").want(t, 0, "unchanged")
		r := c.powermode("run", "--verify", "sh test.sh")
		r.want(t, 3, "error/environment")
		if !strings.Contains(r.Detail, "make it writable") || len(r.Sessions) > 0 {
			t.Errorf("%d sessions, and the detail %q", len(r.Sessions), r.Detail)
		}
	})
}
