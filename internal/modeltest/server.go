package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	openai "github.com/sashabaranov/go-openai"
)

// Request is what a model was asked.
type Request struct {
	Role, Model string
	Tools       []string
	// Messages holds each message as "[speaker] text".
	Messages []string
	// Size is the length of the body in bytes. The server reports a quarter of it as tokens.
	Size int
}

// String is the whole request as text.
func (r Request) String() string {
	return fmt.Sprintf("== %s on %s; tools: %s\n%s\n", r.Role, r.Model, strings.Join(r.Tools, " "), strings.Join(r.Messages, "\n"))
}

// Server serves a Model over Chat Completions, on loopback.
type Server struct {
	*httptest.Server
	model Model

	mu       sync.Mutex
	requests []Request
}

// Serve starts a server. Its base URL is URL + "/v1".
func Serve(model Model) *Server {
	s := &Server{model: model}
	s.Server = httptest.NewServer(http.HandlerFunc(s.chat))
	return s
}

// Requests lists what has been asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) chat(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut body fails to decode
	var chat openai.ChatCompletionRequest
	if err := json.Unmarshal(body, &chat); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := Request{Role: r.Header.Get("X-Powermode-Role"), Model: chat.Model, Size: len(body)}
	for _, tool := range chat.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range chat.Messages {
		text := message.Content
		for _, call := range message.ToolCalls {
			text += call.Function.Name + " " + call.Function.Arguments + ";"
		}
		request.Messages = append(request.Messages, "["+message.Role+"] "+text)
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	serial := len(s.requests)
	s.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	for _, chunk := range chunks(s.model(request), serial, request.Size/4) {
		encoded, _ := json.Marshal(chunk) // these types always encode
		fmt.Fprintf(w, "data: %s\n\n", encoded)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// chunks streams a reply as real servers do, with each call's arguments in pieces.
func chunks(reply Reply, serial, promptTokens int) []openai.ChatCompletionStreamResponse {
	choices := []openai.ChatCompletionStreamChoice{{Delta: openai.ChatCompletionStreamChoiceDelta{Role: "assistant", Content: reply.Text}}}
	finish := openai.FinishReasonStop
	for i, call := range reply.Calls {
		runes := []rune(call.Arguments)
		for _, piece := range []openai.ToolCall{
			{Index: &i, ID: fmt.Sprintf("call_%d_%d", serial, i), Type: "function", Function: openai.FunctionCall{Name: call.Tool, Arguments: string(runes[:len(runes)/2])}},
			{Index: &i, Function: openai.FunctionCall{Arguments: string(runes[len(runes)/2:])}},
		} {
			choices = append(choices, openai.ChatCompletionStreamChoice{Delta: openai.ChatCompletionStreamChoiceDelta{ToolCalls: []openai.ToolCall{piece}}})
		}
		finish = openai.FinishReasonToolCalls
	}
	var out []openai.ChatCompletionStreamResponse
	for _, choice := range append(choices, openai.ChatCompletionStreamChoice{FinishReason: finish}) {
		out = append(out, openai.ChatCompletionStreamResponse{Choices: []openai.ChatCompletionStreamChoice{choice}})
	}
	const replyTokens = 10
	return append(out, openai.ChatCompletionStreamResponse{Usage: &openai.Usage{PromptTokens: promptTokens, CompletionTokens: replyTokens, TotalTokens: promptTokens + replyTokens}})
}
