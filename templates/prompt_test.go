package templates

import "testing"

func TestFence(t *testing.T) {
	for text, want := range map[string]string{
		"":             "```\n\n```",
		"a `b`\r\n":    "```\na `b`\n```",
		"```\nx\n````": "`````\n```\nx\n````\n`````",
	} {
		if got := Fence(text); got != want {
			t.Errorf("Fence(%q) = %q, want %q", text, got, want)
		}
	}
}
