package redact

import (
	"strings"
	"testing"
)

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

func TestFollowedSecretIsNotCopied(t *testing.T) {
	r := New()
	r.Add(Secret{Value: "made-up-login", Copied: true})
	r.Follow(func() []Secret { return unnamed([]string{"made-up-login"}) })
	if found, err := r.Find(strings.NewReader("made-up-login")); err != nil || found == nil || found.Copied {
		t.Errorf("got %+v, %v", found, err)
	}
}
