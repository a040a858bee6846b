// Package price estimates what tokens cost, for harnesses that do not say.
package price

import (
	"path"
	"slices"
	"strings"
)

// Price is what a model charges, in dollars for a million tokens.
type Price struct {
	Model                 string
	Input, Cached, Output float64
}

// Tokens are what a model used. No token is in two of the fields.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
}

// Total counts the tokens of every kind.
func (t Tokens) Total() int64 { return max(t.Input+t.CacheRead+t.CacheWrite+t.Output, 0) }

// cacheWriteFactor is what Anthropic and OpenAI charge for input that they store in the cache.
const cacheWriteFactor = 1.25

// Cost is the dollars for t.
func (p Price) Cost(t Tokens) float64 {
	input := float64(t.Input) + cacheWriteFactor*float64(t.CacheWrite)
	perMillion := input*p.Input + float64(t.CacheRead)*p.Cached + float64(t.Output)*p.Output
	return max(perMillion/1e6, 0)
}

// Find returns the price of a model: the user's own, else the listed one, else the cautious rate.
func Find(model string, own []Price) Price {
	base := baseName(model)
	for _, p := range slices.Concat(own, listed()) {
		if strings.EqualFold(p.Model, model) || strings.EqualFold(p.Model, base) {
			return p
		}
	}
	return cautious()
}

// baseName drops what does not change a model's price: its provider, its
// release date and its preview status. Any other ending, such as -pro, may.
func baseName(model string) string {
	name := strings.ToLower(path.Base(model))
	name, _, _ = strings.Cut(name, "[") // Claude Code's mark of a long context
	name, _, _ = strings.Cut(name, "-preview")
	name, _, _ = strings.Cut(name, "-202")
	return name
}
