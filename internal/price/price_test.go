package price

import "testing"

func TestFind(t *testing.T) {
	own := []Price{{"GPT-6-luna", 7, 7, 7}, {"ollama/qwen3", 0, 0, 0}}
	for model, input := range map[string]float64{
		"gpt-5.5":                            5,
		"openai/GPT-5.5":                     5,
		"gpt-5.5-2026-04-23":                 5,
		"gpt-5.5-pro":                        30,
		"claude-sonnet-4-5-20250929":         3,
		"claude-opus-5-5[1m]":                4,
		"gemini-3.1-pro-preview-customtools": 2,
		"openai/gpt-6-luna":                  7,
		"ollama/qwen3":                       0,
		"openrouter/qwen3":                   10,
		"gpt-5.5-ultra":                      10,
		"":                                   10,
	} {
		if got := Find(model, own); got.Input != input {
			t.Errorf("%q: got %+v, want an input price of %v", model, got, input)
		}
	}
}

func TestCost(t *testing.T) {
	p := Price{Input: 4, Cached: 0.5, Output: 20}
	for tokens, want := range map[Tokens]float64{
		{Input: 1e6}: 4, {CacheRead: 1e6}: 0.5, {CacheWrite: 1e6}: 5, {Output: 1e6}: 20,
		{Input: 5e5, Output: 1e5}: 4, {Input: -1}: 0,
	} {
		if got := p.Cost(tokens); got != want {
			t.Errorf("%+v: got %v, want %v", tokens, got, want)
		}
	}
}
