package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"powermode/internal/session"
)

// chatBody is a Chat Completions request. go-openai's own has no room for what hosts need sent back.
type chatBody struct {
	Model               string                    `json:"model"`
	Messages            []chatMessage             `json:"messages"`
	Tools               []openai.Tool             `json:"tools,omitempty"`
	Stream              bool                      `json:"stream"`
	StreamOptions       *openai.StreamOptions     `json:"stream_options,omitempty"`
	MaxTokens           int                       `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                       `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string                    `json:"reasoning_effort,omitempty"`
	Reasoning           *openai.ResponseReasoning `json:"reasoning,omitempty"`
	CacheControl        json.RawMessage           `json:"cache_control,omitempty"`
}

type chatMessage struct {
	Role string `json:"role"`
	// Content is a string, a list of chatChunks, or nil.
	Content          any              `json:"content"`
	ToolCalls        []chatCall       `json:"tool_calls,omitempty"`
	ToolCallID       string           `json:"tool_call_id,omitempty"`
	ReasoningContent *string          `json:"reasoning_content,omitempty"`
	Reasoning        string           `json:"reasoning,omitempty"`
	ReasoningDetails []map[string]any `json:"reasoning_details,omitempty"`
}

type chatCall struct {
	ID           string              `json:"id"`
	Type         openai.ToolType     `json:"type"`
	Function     openai.FunctionCall `json:"function"`
	ExtraContent json.RawMessage     `json:"extra_content,omitempty"`
}

// chatChunk is an element of content that is a list, as Mistral's is when it reasons.
type chatChunk struct {
	Type     string      `json:"type"`
	Text     string      `json:"text,omitempty"`
	Thinking []chatChunk `json:"thinking,omitempty"`
}

// chatEcho says how reasoning arrived, since it must go back the same way.
type chatEcho struct {
	Field   reasoningField   `json:"field,omitempty"`
	Details []map[string]any `json:"details,omitempty"`
}

type reasoningField string

const (
	inReasoningContent reasoningField = "reasoning_content"
	inReasoning        reasoningField = "reasoning"
	inContent          reasoningField = "content"
)

// unsigned is what Gemini takes for the signature of a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (c *call) openAI(wire *exchange) *openai.Client {
	config := openai.DefaultConfig(c.key)
	config.BaseURL, config.HTTPClient = c.baseURL, wire
	config.EmptyMessagesLimit = math.MaxUint // keep-alives count as empty messages; the exchange bounds them
	return openai.NewClientWithConfig(config)
}

// drain hands each event of one of go-openai's streams to take, until that says that it has had enough.
func drain[Event any](next func() ([]byte, error), take func(Event) (more bool, err error)) error {
	for {
		data, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if len(data) == 0 {
			continue
		}
		var event Event
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		if more, err := take(event); !more || err != nil {
			return err
		}
	}
}

func (c *call) chat(wire *exchange, past []session.Message, got *reply) error {
	body := bytes.NewBuffer(make([]byte, 0, c.Bytes()*5/4))
	encoder := json.NewEncoder(body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c.chatBody(past)); err != nil {
		return &fault{kind: fatal, text: err.Error()}
	}
	wire.body = body.Bytes()
	stream, err := c.openAI(wire).CreateChatCompletionStream(wire.ctx, openai.ChatCompletionRequest{})
	if err != nil {
		return err
	}
	defer stream.Close()
	reader := chatReader{reply: got, trustCost: c.openRouter, calls: map[int]*piece{}}
	err = drain(stream.RecvRaw, reader.take)
	reader.close()
	// Some small servers give no reason for finishing.
	got.finished = got.finished || err == nil && wire.done && got.bytes() > 0 && got.whole()
	return err
}

func (c *call) chatBody(past []session.Message) chatBody {
	body := chatBody{Model: c.id, Stream: true, Messages: []chatMessage{{Role: openai.ChatMessageRoleSystem, Content: c.System}}}
	if !c.noStreamOptions && c.allows(streamOptions) {
		body.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	if c.completionTokens {
		body.MaxCompletionTokens = c.override.MaxOutput
	} else {
		body.MaxTokens = c.override.MaxOutput
	}
	if c.openRouter && c.effort != "" {
		body.Reasoning = &openai.ResponseReasoning{Effort: c.effort}
	} else {
		body.ReasoningEffort = c.effort
	}
	if c.openRouter && strings.Contains(c.id, "claude") {
		body.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	for _, tool := range c.Tools {
		function := &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	for _, message := range past {
		if message.Role == session.Assistant {
			body.Messages = append(body.Messages, c.chatStep(message)...)
			continue
		}
		if c.alternates && body.Messages[len(body.Messages)-1].Role == openai.ChatMessageRoleTool {
			body.Messages = append(body.Messages, chatMessage{Role: openai.ChatMessageRoleAssistant, Content: "Done."})
		}
		body.Messages = append(body.Messages, chatMessage{Role: openai.ChatMessageRoleUser, Content: message.Text()})
	}
	return body
}

// chatStep returns an assistant's message, followed by the results of its calls.
func (c *call) chatStep(message session.Message) []chatMessage {
	step := make([]chatMessage, 1, 1+len(message.Parts))
	said, text := &step[0], message.Text()
	said.Role = openai.ChatMessageRoleAssistant
	if text != "" {
		said.Content = text
	}
	for _, part := range message.Parts {
		switch part.Type {
		case session.Reasoning:
			said.reason(part, text)
		case session.Tool:
			call := chatCall{ID: part.Call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: part.Call.Tool, Arguments: part.Call.Input}, ExtraContent: part.Echo}
			if c.signsCalls && call.ExtraContent == nil && said.ToolCalls == nil {
				call.ExtraContent = json.RawMessage(unsigned)
			}
			said.ToolCalls = append(said.ToolCalls, call)
			step = append(step, chatMessage{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: part.Call.Result()})
		}
	}
	if c.alwaysReasons {
		said.ReasoningContent = cmp.Or(said.ReasoningContent, new(""))
	}
	return step
}

func (m *chatMessage) reason(part session.Part, text string) {
	echo := fromEcho[chatEcho](part)
	m.ReasoningDetails = echo.Details
	switch echo.Field {
	case inReasoningContent:
		m.ReasoningContent = &part.Text
	case inReasoning:
		m.Reasoning = part.Text
	case inContent:
		content := []chatChunk{{Type: "thinking", Thinking: []chatChunk{{Type: "text", Text: part.Text}}}}
		if text != "" {
			content = append(content, chatChunk{Type: "text", Text: text})
		}
		m.Content = content
	}
}
