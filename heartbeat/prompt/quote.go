package prompt

import (
	"fmt"
	"strings"

	"hb/internal/job"
	"hb/internal/redact"
	"hb/templates"
)

// Sizes in bytes. The longest request that GitHub takes fits whole if it is ASCII.
const (
	maxJob     = 100_000
	maxRequest = 67_000
	maxPost    = 24_000
	maxOutput  = 8_000
	maxRelated = 3_000
	minPost    = 500
)

// quote fences text, and cuts out its middle if the block would be much longer than limit.
func quote(text string, limit int) string {
	block := templates.Fence(shorten(text, limit))
	if len(block) > limit+100 { // a long run of backticks needs two fences as long
		block = templates.Fence(shorten(text, limit/3))
	}
	return block
}

func shorten(text string, limit int) string {
	if len(text) > limit {
		text = fmt.Sprintf("%s\n[hb left out %d bytes here]\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:])
	}
	return strings.ToValidUTF8(text, "")
}

// end is the last part of a log, within limit.
func end(text string, limit int) string {
	const mark = "[hb left out the start]\n"
	if len(text) <= limit {
		return text
	}
	return mark + strings.ToValidUTF8(text[len(text)-limit+len(mark):], "")
}

// prose is a post as its readers on GitHub see it.
func prose(post job.Post) string {
	visible := redact.Visible
	if post.Trusted {
		visible = redact.VisibleWithPHP
	}
	return strings.Trim(visible(post.Text), "\n")
}

// literal is for text that GitHub does not render, such as a title, a diff or a log.
func literal(text string) string { return strings.TrimRight(redact.Literal(text), "\n") }
