// Package model is how the rest of powermode sees a language model. Package provider talks to real ones.
package model

import (
	"context"
	"encoding/json"
	"strings"

	"powermode/internal/session"
)

// Client answers a conversation with one assistant message, whose calls are pending.
// A failure that should end the task is a *session.Stop.
type Client interface {
	Complete(ctx context.Context, request Request) (session.Message, error)
}

// Request is one step's question.
type Request struct {
	// Model is provider/name, or empty if the user named none.
	Model string
	// Role is sent as X-Powermode-Role.
	Role string
	// Task and Session name the conversation.
	Task     string
	Session  string
	System   string
	Tools    []Tool
	Messages []session.Message
	// Reserve, if set, is asked before each attempt how many of the wanted tokens the reply may take, reasoning
	// included. It may wait. An error ends the call.
	Reserve func(ctx context.Context, wanted int) (allowed int, err error)
	// OnDelta, if set, is given the reply as it streams.
	OnDelta func(session.Delta)
	// OnFault, if set, is told of each attempt that failed and may be billed or will be repeated. Usage that
	// is estimated has the longest reply that was allowed, and a prompt only if the provider counted it.
	OnFault func(session.Fault)
	// OnWarning, if set, is told of something that the operator should look into.
	OnWarning func(string)
}

// Bytes is the length of the text in the request, reasoning aside.
func (r Request) Bytes() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			switch part.Type {
			case session.Text:
				size += len(part.Text)
			case session.Tool:
				size += len(part.Call.Input) + len(part.Call.Output) + len(part.Call.Error)
			}
		}
	}
	return size
}

// BytesPerToken is what to reckon with where a provider has given no count.
const BytesPerToken = 4

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	// Parameters is a JSON Schema for an object.
	Parameters json.RawMessage
}

// MCPPrefix starts the name of each tool of an MCP server.
const MCPPrefix = "mcp__"

// FromMCP reports whether the tool is an MCP server's, and so was not written with the providers in mind.
func (t Tool) FromMCP() bool { return strings.HasPrefix(t.Name, MCPPrefix) }
