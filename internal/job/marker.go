package job

import (
	"strconv"
	"strings"
)

const (
	markerOpen  = "<!-- hb:"
	markerClose = " -->"
	partInfix   = "/part-"
)

// Mark puts the hidden marker that carries an effect's key before its text.
func Mark(key, text string) string { return markerOpen + key + markerClose + "\n" + text }

// Unmark splits off a marker at the very start of body. The key is empty if there is none.
func Unmark(body string) (key, text string) {
	rest, opened := strings.CutPrefix(body, markerOpen)
	key, text, closed := strings.Cut(rest, markerClose)
	if !opened || !closed || key == "" || strings.ContainsAny(key, " \t\r\n<>") {
		return "", body
	}
	return key, strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}

// IsBot reports whether login is a GitHub App's.
func IsBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

// PartKey is the key of the nth sub-issue that a run creates.
func PartKey(run string, n int) string { return run + partInfix + strconv.Itoa(n) }

// SplitBy returns the run that created the issue as a part of its parent, if hb did.
func (is Issue) SplitBy() (run string, ok bool) {
	run, _, ok = strings.Cut(is.Body.Key, partInfix)
	return run, ok && is.Parent != nil
}

// PointSuffix ends the key of a review's comment on a line.
const PointSuffix = "/point"

// IsPoint reports whether the post is such a comment, by one of hb's personas.
func (p Post) IsPoint() bool { return strings.HasSuffix(p.Key, PointSuffix) }

// ForwardedKey starts the key of a person's feedback that hb has passed on to the part that it is about.
const ForwardedKey = "forwarded/"

// IsFeedback reports whether a post may wake an author.
func (p Post) IsFeedback() bool {
	return p.ByPerson() || p.TrustedBot || strings.HasPrefix(p.Key, ForwardedKey)
}

// TalkKey starts the keys of `hb talk`.
const TalkKey = "talk/"

// IsTalk reports whether the post is one agent's message to another.
func (p Post) IsTalk() bool { return strings.HasPrefix(p.Key, TalkKey) }
