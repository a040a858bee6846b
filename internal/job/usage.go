package job

// Usage is what a session consumed.
type Usage struct {
	Turns  int      `json:"turns,omitempty"`
	Tokens int64    `json:"tokens,omitempty"`
	USD    *float64 `json:"usd"` // nil when there is neither a figure nor an estimate
	// Estimated is the part of USD that hb worked out, because the harness did not say.
	Estimated float64 `json:"estimated_usd,omitempty"`
}

// Plus adds two usages. The cost stays unknown only if both are.
func (u Usage) Plus(v Usage) Usage {
	sum := Usage{Turns: u.Turns + v.Turns, Tokens: u.Tokens + v.Tokens, Estimated: u.Estimated + v.Estimated}
	if u.USD != nil || v.USD != nil {
		usd := u.Dollars() + v.Dollars()
		sum.USD = &usd
	}
	return sum
}

// Dollars is the known cost, estimates included.
func (u Usage) Dollars() float64 {
	if u.USD == nil {
		return 0
	}
	return *u.USD
}

// AtLeast raises the cost to usd, for a session whose real cost cannot be known. What it adds is an estimate.
func (u Usage) AtLeast(usd float64) Usage {
	if missing := usd - u.Dollars(); missing > 0 {
		u.USD = &usd
		u.Estimated += missing
	}
	return u
}

// Cost is the cost in words.
func (u Usage) Cost() string {
	if u.USD == nil {
		return "cost unknown"
	}
	return Cost(*u.USD, u.Estimated)
}

// Cost writes a sum of money, with a ~ if any part of it is estimated.
func Cost(usd, estimated float64) string {
	if estimated > 0 {
		return "~" + Dollars(usd)
	}
	return Dollars(usd)
}
