package model

// Overflow is a provider's refusal of a request that does not fit the model's context window.
// A Client returns it inside a *session.Stop, for a caller that cannot shorten the request.
type Overflow struct {
	// Window is in tokens, or 0 if the provider did not say.
	Window int
	Cause  error
}

func (o *Overflow) Error() string {
	return "the conversation does not fit the model's context window: " + o.Cause.Error()
}

func (o *Overflow) Unwrap() error { return o.Cause }

// Window returns how many tokens a request to the named model may hold, or 0 if the client does not know.
func Window(client Client, name string) int {
	if knowing, ok := client.(interface{ Window(name string) int }); ok {
		return knowing.Window(name)
	}
	return 0
}
