package model

import (
	"context"
	"net/http"

	"powermode/internal/session"
)

// Router is the Client for real providers. It looks up a request's model and key when the request is
// made, so that a run which needs no model needs no key. One Router serves all the tasks of a run.
type Router struct {
	getenv func(string) string
	http   *http.Client
}

// NewRouter returns a Router that takes keys and base URLs from getenv.
func NewRouter(getenv func(string) string) *Router {
	return &Router{getenv: getenv, http: &http.Client{}}
}

// Complete implements Client.
func (r *Router) Complete(ctx context.Context, request Request) (session.Message, error) {
	if request.Model == "" {
		return session.Message{}, session.Stopf(session.Provider, "this task needs a model: pass --model or set POWERMODE_MODEL")
	}
	baseURL := r.getenv("OPENAI_BASE_URL")
	if baseURL == "" {
		return session.Message{}, session.Stopf(session.Provider, "no host for model %q: set OPENAI_BASE_URL", request.Model)
	}
	reply, err := chat{baseURL: baseURL, key: r.getenv("OPENAI_API_KEY"), http: r.http}.Complete(ctx, request)
	if err != nil {
		return reply, session.Stopf(session.Provider, "model %s: %w", request.Model, err)
	}
	return reply, nil
}
