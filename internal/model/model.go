// Package model talks to language models. Each protocol is a Client; the rest of powermode sees only that.
package model

import (
	"context"
	"encoding/json"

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
	Role     string
	Session  string
	System   string
	Tools    []Tool
	Messages []session.Message
	// OnDelta, if set, is given the reply as it streams.
	OnDelta func(session.Delta)
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	// Parameters is a JSON Schema for an object.
	Parameters json.RawMessage
}
