package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"powermode/internal/plain"
	"powermode/roles/mcp"
	"powermode/roles/tools"
	"powermode/sandbox"
)

// connectServers gives the team the tools of some MCP servers, until disconnect is called. The task goes on
// without a server that does not start.
func (j *job) connectServers(ctx context.Context, servers []mcp.Server) (disconnect func()) {
	links := make([]serverLink, len(servers))
	var starting sync.WaitGroup
	for i, server := range servers {
		starting.Go(func() {
			if err := links[i].open(ctx, j, server); err != nil {
				j.journal.Notef("%v", err)
			}
		})
	}
	starting.Wait()
	for _, link := range links {
		if link.Connection == nil {
			continue
		}
		for _, tool := range link.Tools {
			if slices.ContainsFunc(j.team.Extensions, func(other tools.Tool) bool { return other.Name == tool.Name }) {
				j.journal.Notef("two MCP servers have a tool called %s, so the second is left out; rename a server", tool.Name)
			} else {
				j.team.Extensions = append(j.team.Extensions, tool)
			}
		}
	}
	return func() {
		for _, link := range links {
			link.close()
		}
	}
}

// serverLink is a task's connection to one server.
type serverLink struct {
	*mcp.Connection
	// apart is the server's own view, if it has one.
	apart *site
}

func (l *serverLink) open(ctx context.Context, j *job, server mcp.Server) (err error) {
	const callTime = 2 * time.Minute
	host := mcp.Host{View: j.work.view, Dir: j.work.Dir(), Timeout: cmp.Or(time.Duration(j.task.Timeout), callTime)}
	if server.URL != "" {
		l.Connection, err = mcp.Connect(ctx, server, host)
		return err
	}
	// Commands in the work view could read the secret from the server's process.
	if server.HoldsSecret(j.secrets) {
		if l.apart, err = j.open(ctx, sandbox.Access{}, nil); err != nil {
			return err
		}
		host.View, host.Refresh = l.apart.view, l.apart.follower(j.work)
	}
	log, err := j.logs.Create("mcp")
	if err != nil {
		return err
	}
	host.Log = log
	if l.Connection, err = mcp.Connect(ctx, server, host); err != nil {
		if said, _ := j.logs.Excerpt(log.Name, 600); said != "" { // the failure is told either way
			return fmt.Errorf("%w; it wrote: %s", err, plain.Line(said, 800))
		}
	}
	return err
}

func (l *serverLink) close() {
	if l.Connection != nil {
		l.Close()
	}
	if l.apart != nil {
		l.apart.view.Close()
	}
}

// follower returns a function that gives a new site the change which another holds at the time.
func (s *site) follower(leader *site) func(context.Context) error {
	var mu sync.Mutex
	held := s.job.unchanged()
	return func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		change, err := leader.differences(ctx)
		if err == nil {
			err = s.restore(ctx, change.Tree, change.Since(held))
		}
		if err == nil {
			held = change
		}
		return err
	}
}
