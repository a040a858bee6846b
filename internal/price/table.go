package price

// cautious is the rate of a model that nobody has priced. It is that of the
// dearest flagship models, so that a limit binds early instead of late.
func cautious() Price { return Price{Input: 10, Cached: 1, Output: 50} }

// listed holds the providers' standard rates for short prompts, as of January 2027.
func listed() []Price {
	return []Price{
		{"claude-fable-5-1", 10, 0.25, 50},
		{"claude-opus-5-5", 4, 0.20, 20},
		{"claude-opus-5", 5, 0.50, 25},
		{"claude-opus-4-8", 5, 0.50, 25},
		{"claude-opus-4-7", 5, 0.50, 25},
		{"claude-opus-4-6", 5, 0.50, 25},
		{"claude-opus-4-5", 5, 0.50, 25},
		{"claude-sonnet-5-5", 2, 0.10, 10},
		{"claude-sonnet-5", 2, 0.20, 10},
		{"claude-sonnet-4-6", 3, 0.30, 15},
		{"claude-sonnet-4-5", 3, 0.30, 15},
		{"claude-haiku-5-5", 0.10, 0.01, 0.50},
		{"claude-haiku-4-5", 1, 0.10, 5},

		{"gpt-6-astra", 10, 1, 50},
		{"gpt-6.1-sol", 2, 0.10, 10},
		{"gpt-6.1-terra", 1, 0.05, 5},
		{"gpt-6-sol", 2, 0.20, 10},
		{"gpt-6-luna", 0.10, 0.01, 0.50},
		{"gpt-5.6-sol", 4, 0.40, 20},
		{"gpt-5.6-terra", 2, 0.20, 12},
		{"gpt-5.6-luna", 0.20, 0.02, 1.20},
		{"gpt-5.5", 5, 0.50, 30},
		{"gpt-5.5-pro", 30, 30, 180},

		{"gemini-3.8-flash", 1.50, 0.15, 7.50},
		{"gemini-3.5-flash", 1.50, 0.15, 9},
		{"gemini-3.5-flash-lite", 0.30, 0.03, 2.50},
		{"gemini-3.1-pro", 2, 0.20, 12},
		{"gemini-3.1-flash-lite", 0.25, 0.025, 1.50},
		{"gemini-3-flash", 0.50, 0.05, 3},
		{"gemini-2.5-pro", 1.25, 0.125, 10},
	}
}
