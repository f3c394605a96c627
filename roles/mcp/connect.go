package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"powermode/internal/plain"
	"powermode/internal/secrets"
	"powermode/roles/tools"
	"powermode/sandbox"
)

// Host is where a server runs, and under what limits.
type Host struct {
	// View and Dir are where a stdio server starts, and Log takes what it writes to stderr.
	View sandbox.View
	Dir  string
	Log  io.WriteCloser
	// Refresh, if set, runs before each call.
	Refresh func(context.Context) error
	// Timeout limits one call.
	Timeout time.Duration
}

// Connection is a running server.
type Connection struct {
	// Tools are sorted by name.
	Tools []tools.Tool

	server  Server
	host    Host
	secrets *secrets.Set
	session *sdk.ClientSession
	// stop ends the server's process, or the requests to it.
	stop func()
}

// Connect starts or reaches a server, and lists its tools.
func Connect(ctx context.Context, server Server, host Host) (*Connection, error) {
	const startTime = 30 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, startTime, fmt.Errorf("it did not answer in %s", startTime))
	defer cancel()
	c := &Connection{server: server, host: host, secrets: server.secrets()}
	open := c.overStdio
	if server.URL != "" {
		open = c.overHTTP
	}
	transport, err := open()
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	spare := context.AfterFunc(ctx, c.stop)
	client := sdk.NewClient(&sdk.Implementation{Name: "powermode", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err == nil {
		err = c.list(ctx)
	}
	if !spare() || err != nil {
		c.Close()
		return nil, c.explain(ctx, err)
	}
	return c, nil
}

// Close says goodbye, if that is quick, and ends the server.
func (c *Connection) Close() {
	const patience = 300 * time.Millisecond
	if c.session != nil {
		impatient := time.AfterFunc(patience, c.stop)
		defer impatient.Stop()
		c.session.Close()
	}
	c.stop()
}

func (c *Connection) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	text := err.Error()
	if address, _ := url.Parse(c.server.URL); address != nil && address.Host != "" { // a URL's other parts may be its key
		text = strings.ReplaceAll(text, c.server.URL, address.Host)
	}
	return fmt.Errorf("the MCP server %s failed: %s", c.server.Name, plain.Line(c.secrets.Mask(text), 1000))
}

func (c *Connection) overStdio() (sdk.Transport, error) {
	var near, far [3]*os.File // the ends of stdin, stdout and stderr
	closeAll := func(files [3]*os.File) {
		for _, file := range files {
			file.Close()
		}
	}
	defer func() { closeAll(far) }()
	var errs [3]error
	far[0], near[0], errs[0] = os.Pipe()
	near[1], far[1], errs[1] = os.Pipe()
	near[2], far[2], errs[2] = os.Pipe()
	err := errors.Join(errs[:]...)
	var process sandbox.Process
	if err == nil {
		process, err = c.host.View.Start(sandbox.Command{
			Args: append([]string{c.server.Command}, c.server.Args...), Dir: c.host.Dir, Env: c.server.Environ(),
			Stdin: far[0], Stdout: far[1], Stderr: far[2], Server: true,
		})
	}
	if err != nil {
		closeAll(near)
		return nil, errors.Join(err, c.host.Log.Close())
	}
	var running sync.WaitGroup
	running.Go(func() { _, _ = process.Wait() }) // its end shows as the end of its output
	running.Go(func() {
		const mostLogged = 1 << 20
		log := c.secrets.Writer(c.host.Log)
		defer log.Close()
		_, _ = io.CopyN(log, near[2], mostLogged)
		_, _ = io.Copy(io.Discard, near[2])
	})
	c.stop = sync.OnceFunc(func() {
		process.Kill()
		_ = near[2].SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // its last words may say why it failed
		running.Wait()
		closeAll(near)
	})
	return &sdk.IOTransport{Reader: near[1], Writer: near[0]}, nil
}

func (c *Connection) overHTTP() (sdk.Transport, error) {
	var life context.Context
	life, c.stop = context.WithCancel(context.Background())
	client := &http.Client{
		Transport: sender{life, c.server.Headers},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
				return http.ErrUseLastResponse // the headers are for this server alone
			}
			return nil
		},
	}
	return &sdk.StreamableClientTransport{Endpoint: c.server.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 1}, nil
}

// sender adds a server's headers to each request, and ends the request when life does.
type sender struct {
	life    context.Context
	headers map[string]string
}

func (s sender) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(s.life, cancel)
	request = request.Clone(ctx)
	for name, value := range s.headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}
