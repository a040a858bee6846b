package adapter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"hb/internal/job"
)

// maxObjects bounds the search for a result, which hostile text could make quadratic.
const maxObjects = 200

// LastResult finds the last JSON object in text that is meant as a result, and returns it and what follows it.
func LastResult(text []byte) (object, rest []byte) {
	var starts []int
	for i := len(text) - 1; i >= 0 && len(starts) < maxObjects; i-- {
		if text[i] == '{' && bytes.HasPrefix(bytes.TrimLeft(text[i+1:], " \t\r\n"), []byte{'"'}) {
			starts = append(starts, i)
		}
	}
	end := 0
	for _, start := range slices.Backward(starts) {
		if start < end {
			continue // part of the object before
		}
		var fields struct{ Outcome, Summary json.RawMessage }
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		if decoder.Decode(&fields) != nil {
			continue
		}
		end = start + int(decoder.InputOffset())
		if fields.Outcome != nil || fields.Summary != nil && object == nil {
			object, rest = text[start:end], text[end:]
		}
	}
	return object, rest
}

// decodeResult returns a checked result, or an error worded for the agent.
func decodeResult(object []byte, c job.Choices) (*job.Result, error) {
	var r job.Result
	err := json.Unmarshal(object, &r)
	if err == nil {
		r, err = c.Check(r)
	}
	if err != nil {
		return nil, fmt.Errorf("the result was not valid: %w", err)
	}
	return &r, nil
}
