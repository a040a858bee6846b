package templates

import (
	"embed"
	"strings"
)

// TriageSoul is the built-in triage persona's SOUL.md.
//
//go:embed prompt/triage-soul.md
var TriageSoul string

// Prompts holds what hb tells an agent.
//
//go:embed prompt/*.tmpl
var Prompts embed.FS

// Fence returns text as a Markdown code block that it cannot close, with no final newline.
func Fence(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\r\n") + "\n" + fence
}
