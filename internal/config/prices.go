package config

import (
	"fmt"
	"strings"

	"hb/internal/price"
)

// rate is dollars for a million tokens. Unlike a limit, it may be zero: a local model is free.
type rate float64

// priceEntry is an entry of prices. They are a list because a model's name may hold dots, which a key may not.
type priceEntry struct {
	Model  string `yaml:"model" jsonschema:"the model's name, as its harness gives it"`
	Input  *rate  `yaml:"input" jsonschema:"dollars for a million input tokens"`
	Cached *rate  `yaml:"cached" jsonschema:"dollars for a million input tokens that are read from the cache"`
	Output *rate  `yaml:"output" jsonschema:"dollars for a million output tokens"`
}

func (d *Decoder) prices(entries []priceEntry) []price.Price {
	var prices []price.Price
	var models []named
	for i, entry := range entries {
		key := fmt.Sprintf("prices[%d]", i)
		if entry.Model == "" || entry.Input == nil || entry.Cached == nil || entry.Output == nil {
			d.Fail(key, "needs a model and its three prices", "write it like `prices: [{model: gpt-5.5, input: 5, cached: 0.50, output: 30}]`")
			continue
		}
		if strings.ContainsAny(entry.Model, "*?") {
			d.Fail(key+".model", fmt.Sprintf("%q has a wildcard, which would match no model", entry.Model), "give each model an entry of its own")
		}
		models = append(models, named{key + ".model", entry.Model})
		prices = append(prices, price.Price{Model: entry.Model, Input: float64(*entry.Input), Cached: float64(*entry.Cached), Output: float64(*entry.Output)})
	}
	d.distinct("model", models)
	return prices
}
