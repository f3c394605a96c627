package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"powermode/internal/session"
)

// chat speaks Chat Completions.
type chat struct {
	baseURL, key string
	http         *http.Client
}

type roleHeader struct {
	role string
	next *http.Client
}

func (h roleHeader) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("X-Powermode-Role", h.role)
	return h.next.Do(request)
}

func (c chat) Complete(ctx context.Context, request Request) (session.Message, error) {
	config := openai.DefaultConfig(c.key)
	config.BaseURL = c.baseURL
	config.HTTPClient = roleHeader{request.Role, c.http}
	config.EmptyMessagesLimit = math.MaxUint // keep-alive comments count as empty messages
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, chatRequest(request))
	if err != nil {
		return session.Message{}, err
	}
	defer stream.Close()
	reply := chatReply{onDelta: request.OnDelta}
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return reply.message(request)
		}
		if err != nil {
			return session.Message{}, err
		}
		reply.add(chunk)
	}
}

func chatRequest(request Request) openai.ChatCompletionRequest {
	out := openai.ChatCompletionRequest{
		Model:         request.Model,
		StreamOptions: &openai.StreamOptions{IncludeUsage: true},
		Messages:      []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: request.System}},
	}
	for _, tool := range request.Tools {
		function := &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}
		out.Tools = append(out.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	for _, message := range request.Messages {
		said := openai.ChatCompletionMessage{Role: string(message.Role), Content: message.Text()}
		var results []openai.ChatCompletionMessage
		for _, call := range message.Calls() {
			function := openai.FunctionCall{Name: call.Tool, Arguments: call.Input}
			said.ToolCalls = append(said.ToolCalls, openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: function})
			results = append(results, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: call.Result()})
		}
		out.Messages = append(append(out.Messages, said), results...)
	}
	return out
}

// chatReply gathers a streamed reply.
type chatReply struct {
	onDelta func(session.Delta)
	text    strings.Builder
	calls   []*chatCall
	finish  openai.FinishReason
	usage   session.Usage
}

type chatCall struct {
	index     int
	id, name  string
	arguments strings.Builder
}

func (r *chatReply) add(chunk openai.ChatCompletionStreamResponse) {
	if usage := chunk.Usage; usage != nil {
		r.usage = session.Usage{Input: usage.PromptTokens, Output: usage.CompletionTokens}
	}
	for _, choice := range chunk.Choices {
		r.finish = cmp.Or(choice.FinishReason, r.finish)
		r.text.WriteString(choice.Delta.Content)
		if r.onDelta != nil && choice.Delta.Content != "" {
			r.onDelta(session.Delta{Type: session.Text, Text: choice.Delta.Content})
		}
		for _, piece := range choice.Delta.ToolCalls {
			call := r.callFor(piece)
			call.name += piece.Function.Name
			call.arguments.WriteString(piece.Function.Arguments)
		}
	}
}

func (r *chatReply) callFor(piece openai.ToolCall) *chatCall {
	index := *cmp.Or(piece.Index, new(0))
	for i := len(r.calls) - 1; i >= 0; i-- {
		if call := r.calls[i]; call.index == index && (piece.ID == "" || piece.ID == call.id) {
			return call
		}
	}
	r.calls = append(r.calls, &chatCall{index: index, id: piece.ID})
	return r.calls[len(r.calls)-1]
}

func (r *chatReply) message(request Request) (session.Message, error) {
	if r.finish == "" {
		// go-openai reports a cut stream as a plain end.
		return session.Message{}, errors.New("the reply was cut off")
	}
	message := session.Message{Role: session.Assistant, Model: request.Model, Usage: r.usage, Truncated: r.finish == openai.FinishReasonLength}
	if r.text.Len() > 0 {
		message.Parts = append(message.Parts, session.Part{Type: session.Text, Text: r.text.String()})
	}
	for i, call := range r.calls {
		message.Parts = append(message.Parts, session.Part{Type: session.Tool, Call: &session.Call{
			ID:     cmp.Or(call.id, fmt.Sprintf("call_%d_%d", len(request.Messages), i)),
			Tool:   call.name,
			Input:  cmp.Or(call.arguments.String(), "{}"),
			Status: session.CallPending,
		}})
	}
	return message, nil
}
