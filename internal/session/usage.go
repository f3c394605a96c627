package session

// Usage counts tokens and money. Input leaves out CacheRead and CacheWrite; Output includes Reasoning.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	Reasoning  int `json:"reasoning"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	// CostUSD is nil when the price is unknown.
	CostUSD *float64 `json:"costUSD"`
	// Estimated means that some of the tokens were reckoned from bytes or taken at their worst case, for want of
	// the provider's count.
	Estimated bool `json:"estimated,omitempty"`
}

// Prompt is the size of the request in tokens, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Budgeted is the number of tokens that count against a budget.
func (u Usage) Budgeted() int { return u.Input + u.CacheWrite + u.Output }

// Plus sums two usages. The cost is unknown if either spent tokens at an unknown price.
func (u Usage) Plus(v Usage) Usage {
	switch {
	case u == Usage{}:
		return v
	case v == Usage{}:
		return u
	}
	sum := Usage{
		Input:      u.Input + v.Input,
		Output:     u.Output + v.Output,
		Reasoning:  u.Reasoning + v.Reasoning,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Estimated:  u.Estimated || v.Estimated,
	}
	if u.CostUSD != nil && v.CostUSD != nil {
		sum.CostUSD = new(*u.CostUSD + *v.CostUSD)
	}
	return sum
}
