package attempt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles/mcp"
	"powermode/roles/tools"
	"powermode/runner/workspace"
)

// connectServers returns the tools of some MCP servers, which work until disconnect is called. The task goes on
// without a server that does not start.
func (a *Attempt) connectServers(ctx context.Context, servers []mcp.Server) (offered []tools.Tool, disconnect func()) {
	links := make([]serverLink, len(servers))
	var starting sync.WaitGroup
	for i, server := range servers {
		starting.Go(func() {
			if err := a.connect(ctx, server, &links[i]); err != nil {
				a.Journal.Notef("%v", err)
			}
		})
	}
	starting.Wait()
	for _, link := range links {
		if link.Connection == nil {
			continue
		}
		for _, tool := range link.Tools {
			if slices.ContainsFunc(offered, func(other tools.Tool) bool { return other.Name == tool.Name }) {
				a.Journal.Notef("two MCP servers have a tool called %s, so the second is left out; rename a server", tool.Name)
			} else {
				offered = append(offered, tool)
			}
		}
	}
	return offered, func() {
		for _, link := range links {
			link.close()
		}
	}
}

// serverLink is an attempt's connection to one server.
type serverLink struct {
	*mcp.Connection
	// view is the server's own, if it has one.
	view *workspace.View
}

func (a *Attempt) connect(ctx context.Context, server mcp.Server, link *serverLink) (err error) {
	defer session.CatchPanic(&err)
	const callTime = 2 * time.Minute
	host := mcp.Host{View: a.draft.Sandbox, Dir: a.draft.Dir(), Timeout: cmp.Or(time.Duration(a.Task.Timeout), callTime)}
	if server.URL != "" {
		link.Connection, err = mcp.Connect(ctx, server, host)
		return err
	}
	// Commands in the draft could read the secret from the server's process.
	if server.HoldsSecret(a.Secrets) {
		link.view, err = a.View(ctx, nil)
		if err != nil {
			return err
		}
		host.View, host.Refresh = link.view.Sandbox, a.draftFollower(link.view)
	}
	log, err := a.Logs.Create("mcp")
	if err != nil {
		return err
	}
	host.Log = log
	link.Connection, err = mcp.Connect(ctx, server, host)
	if err == nil {
		return nil
	}
	if said, _ := a.Logs.Excerpt(log.Name, 600); said != "" { // the failure is told either way
		err = fmt.Errorf("%w; it wrote: %s", err, plain.Line(said, 800))
	}
	if hint := a.Closed(a.draft).Hint(session.Check{ExitCode: 1, Excerpt: err.Error()}); hint != "" {
		err = fmt.Errorf("%w; %s", err, hint)
	}
	return err
}

func (l serverLink) close() {
	if l.Connection != nil {
		l.Close()
	}
	if l.view != nil {
		l.view.Close()
	}
}

// draftFollower returns a function that gives a new view the change which the draft holds at the time.
func (a *Attempt) draftFollower(view *workspace.View) func(context.Context) error {
	var mu sync.Mutex
	held := a.Start.Unchanged()
	return func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		change, err := a.draft.Differences(ctx)
		if err == nil {
			err = view.Restore(ctx, change.Tree, change.Since(held))
		}
		if err == nil {
			held = change
		}
		return err
	}
}
