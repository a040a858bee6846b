package redact

import "testing"

func TestFollowing(t *testing.T) {
	tokens := []string{"first-token"}
	r := Following(func() []string { return tokens }, "fixed-secret")
	const text = "fixed-secret first-token second-token"
	if got := r.String(text); got != "[redacted] [redacted] second-token" {
		t.Error(got)
	}
	tokens = append(tokens, "second-token")
	if got := r.String(text); got != "[redacted] [redacted] [redacted]" {
		t.Error(got)
	}
}
