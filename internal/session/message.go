// Package session holds the types that every other package speaks in, and the journal that records them.
package session

import (
	"encoding/json"
	"strings"
	"time"
)

// Speaker says who wrote a message.
type Speaker string

// The speakers. Tool results are parts of the assistant message that asked for them, so a call can
// never be parted from its result.
const (
	User      Speaker = "user"
	Assistant Speaker = "assistant"
)

// Message is one entry in a conversation.
type Message struct {
	Role  Speaker `json:"role"`
	Parts []Part  `json:"parts"`
	Model string  `json:"model,omitempty"`
	Usage Usage   `json:"usage,omitzero"`
	// Truncated means that the reply hit the model's output limit.
	Truncated bool `json:"truncated,omitempty"`
	// Seal is a fingerprint of the conversation up to this reply, for a model that binds its reasoning to that.
	Seal string `json:"seal,omitempty"`
	// Afresh means that the provider refused the reasoning of earlier messages, so it is not sent again.
	Afresh bool `json:"afresh,omitempty"`
}

// PartType is the kind of a Part.
type PartType string

// The kinds of part. StepStart and StepFinish frame a reply in reports; a Message never stores them.
const (
	Text       PartType = "text"
	Reasoning  PartType = "reasoning"
	Tool       PartType = "tool"
	StepStart  PartType = "step-start"
	StepFinish PartType = "step-finish"
)

// Part is a piece of a message: Call for a Tool part, else Text.
type Part struct {
	Type PartType `json:"type"`
	Text string   `json:"text,omitempty"`
	Call *Call    `json:"call,omitempty"`
	// Echo is what the model that wrote this part needs back with it, such as a signature. Only the
	// protocol that stored it can read it.
	Echo json.RawMessage `json:"echo,omitempty"`
}

// CallStatus is how far a tool call has come.
type CallStatus string

// The states of a call.
const (
	CallPending   CallStatus = "pending"
	CallRunning   CallStatus = "running"
	CallCompleted CallStatus = "completed"
	CallError     CallStatus = "error"
)

// Call is a tool call and, once it has run, its result.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Input is the arguments as the model wrote them, which need not be JSON.
	Input    string            `json:"input"`
	Status   CallStatus        `json:"status"`
	Output   string            `json:"output,omitempty"`
	Error    string            `json:"error,omitempty"`
	Title    string            `json:"title,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Time     Span              `json:"time,omitzero"`
}

// Span is when something began and ended.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Result is what the model is told about a finished call.
func (c *Call) Result() string {
	if c.Status == CallError {
		return "Error: " + c.Error
	}
	return c.Output
}

// Say returns a user message.
func Say(text string) Message {
	return Message{Role: User, Parts: []Part{{Type: Text, Text: text}}}
}

// Text joins the message's text parts.
func (m Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Type == Text {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Calls lists the message's tool calls in order.
func (m Message) Calls() []*Call {
	var calls []*Call
	for _, part := range m.Parts {
		if part.Type == Tool {
			calls = append(calls, part.Call)
		}
	}
	return calls
}
