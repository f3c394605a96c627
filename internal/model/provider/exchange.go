package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"powermode/internal/plain"
)

// patience is how many times longer than silence a stream may bring nothing but keep-alives.
const patience = 4

// exchange is the HTTP client of one attempt. It stands between a protocol's library and the wire,
// because the libraries lose headers, miss errors inside a stream, and wait for ever.
type exchange struct {
	call     *call
	reply    *reply
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer

	// sent means that the request has gone out, and events counts those of the answer.
	sent   atomic.Bool
	events int

	stream   io.Closer
	lines    *bufio.Scanner
	unread   []byte
	total    int
	begun    bool
	event    shape
	lastData time.Time
	// done means that the stream ended with [DONE].
	done    bool
	failure *fault
}

func (c *call) open(ctx context.Context, got *reply) *exchange {
	e := &exchange{call: c, reply: got, lastData: time.Now()}
	e.ctx, e.cancel = context.WithCancelCause(ctx)
	silence := &fault{kind: silent, text: fmt.Sprintf("the provider was silent for %s (modelTimeout)", c.silence)}
	e.watchdog = time.AfterFunc(c.silence, func() { e.cancel(silence) })
	return e
}

func (e *exchange) close() {
	defer e.cancel(nil)
	defer e.watchdog.Stop()
	if e.stream == nil {
		return
	}
	// Only a connection that was read to its end is used again, and the end is usually there already.
	const grace = 50 * time.Millisecond
	e.watchdog.Reset(grace)
	for e.failure == nil && e.lines.Scan() {
		continue
	}
	e.stream.Close()
}

// Do implements the libraries' HTTP client.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("X-Powermode-Role", e.call.Role)
	trace := &httptrace.ClientTrace{WroteHeaders: func() { e.sent.Store(true) }}
	response, err := e.call.router.http.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil {
		return nil, err
	}
	e.call.answered.Store(true)
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, longestError)) // the status says enough without it
		e.failure = faultOf(response.StatusCode, response.Header, body)
		return nil, e.failure
	}
	e.stream, e.lines = response.Body, bufio.NewScanner(response.Body)
	e.lines.Buffer(nil, longestEvent)
	response.Body = io.NopCloser(e)
	return response, nil
}

// Read passes the stream on, a line at a time, until it shows a fault.
func (e *exchange) Read(into []byte) (int, error) {
	for len(e.unread) == 0 {
		if !e.lines.Scan() {
			if errors.Is(e.lines.Err(), bufio.ErrTooLong) {
				e.failure = oversized()
			}
			return 0, cmp.Or(e.lines.Err(), io.EOF)
		}
		line := bytes.TrimSpace(e.lines.Bytes())
		e.total += len(e.lines.Bytes()) + 1
		e.failure = e.inspect(line)
		if e.failure != nil {
			return 0, e.failure
		}
		// go-openai has no use for any other line, but would keep them all.
		if e.call.protocol == messages || bytes.HasPrefix(line, []byte("data:")) {
			e.unread = slices.Concat(line, []byte{'\n'})
		}
	}
	n := copy(into, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

func (e *exchange) inspect(line []byte) *fault {
	first := !e.begun && len(line) > 0
	e.begun = e.begun || first
	data, isData := bytes.CutPrefix(line, []byte("data:"))
	if isData && !bytes.Contains(data, []byte(`"ping"`)) {
		e.lastData = time.Now()
	}
	if time.Since(e.lastData) < patience*e.call.silence {
		e.watchdog.Reset(e.call.silence)
	}
	// Anthropic's SDK joins lines of data up to a blank one, where go-openai takes each alone.
	if len(line) == 0 || e.call.protocol != messages {
		e.event = shape{}
	}
	if isData {
		e.event.add(line)
		e.events++
	}
	switch {
	case e.total > longestStream(e.call.limit), e.reply.held > largestReply:
		return &fault{kind: fatal, text: "the reply did not end at its output limit"}
	case e.event.excessive():
		return oversized()
	case first && bytes.ContainsAny(line[:1], "{[<"):
		return e.unstreamed(bytes.Clone(line))
	case isData && bytes.Contains(data, []byte(`"error"`)):
		return faultIn(data)
	case isData:
		e.done = string(bytes.TrimSpace(data)) == "[DONE]"
	}
	return nil
}

// unstreamed explains a body that is not a stream of events.
func (e *exchange) unstreamed(body []byte) *fault {
	for len(body) < longestError && e.lines.Scan() {
		body = append(body, e.lines.Bytes()...)
	}
	body = body[:min(len(body), longestError)]
	if failure := faultIn(body); failure != nil {
		return failure
	}
	return &fault{kind: fatal, text: fmt.Sprintf("the answer is not a stream of events; is %s right? It began: %s", e.call.urlVar, plain.Line(string(body), 200))}
}

// explain turns a library's error, or none, into what really happened.
func (e *exchange) explain(err error) *fault {
	if e.failure != nil || err == nil {
		return e.failure
	}
	if failure, ok := errors.AsType[*fault](errors.Join(context.Cause(e.ctx), err)); ok {
		return failure
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &fault{kind: fatal, text: err.Error() + "; for a private authority, set SSL_CERT_FILE"}
	}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	dial, isNet := errors.AsType[*net.OpError](err)
	switch strange := !e.call.answered.Load(); {
	case errors.Is(err, http.ErrSchemeMismatch), strange && isDNS && dns.IsNotFound:
		return &fault{kind: fatal, text: err.Error()}
	case strange && isNet && (dial.Op == "dial" || dial.Op == "proxyconnect"):
		return &fault{kind: unreachable, text: err.Error()}
	}
	return &fault{kind: broken, text: err.Error()}
}

// mayBeBilled reports whether the model may have worked on a request that failed.
func (e *exchange) mayBeBilled(failure *fault) bool {
	switch {
	case e.stream == nil: // no answer, or an HTTP error
		return e.failure == nil && e.sent.Load() && e.ctx.Err() != nil
	case len(e.reply.pieces) > 0, failure.kind == broken, failure.kind == silent:
		return true
	}
	// Some hosts answer 200, or even open a reply, before they refuse the request.
	return e.events > 1 && (failure.kind == flaky || failure.kind == garbled)
}
