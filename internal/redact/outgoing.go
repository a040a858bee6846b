package redact

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

const (
	// gap is a zero-width space: it breaks a pattern and leaves the text looking the same.
	gap = "\u200b"

	githubLimit = 65536
	cutNote     = "… (cut to fit)"
)

// Outgoing is the one way out for agent text. The result holds no secret,
// mentions nobody, closes no issue, loads no image, has no HTML, is no marker or
// command to hb, leaves no code fence open, and has at most limit bytes (GitHub's
// limit, if limit is 0). Applying it again changes nothing.
//
// Code stays as written, but for secrets, markers, commands and closing
// keywords, which are read from raw text. The result must start a block of its
// own: spliced into a line, its code may no longer be code.
func (r *Redactor) Outgoing(text string, limit int) string {
	if limit <= 0 {
		limit = githubLimit
	}
	// Secrets go before the cut, which could leave half of one, and on both
	// sides of Plain, which could join one or alter one.
	text = r.String(Plain(r.String(text)))
	if len(text) <= limit {
		if out := r.settle(text); len(out) <= limit {
			return out
		}
	}
	note := cutNote
	if strings.Contains(text, "\n") {
		note = "\n\n" + note
	}
	if limit < 2*len(note) {
		note = ""
	}
	for keep := min(len(text), limit-len(note)); keep > 0; {
		out := r.settle(r.settle(strings.ToValidUTF8(text[:keep], "")) + note)
		if len(out) <= limit {
			return out
		}
		keep = min(keep-1, keep*limit/len(out))
	}
	return ""
}

// settle defuses until nothing changes, because defusing can change what is
// code: a tag that is no longer one frees the backticks inside it.
func (r *Redactor) settle(text string) string {
	const patience = 8
	for round := range 2 * patience {
		next := defuseRaw(r.String(text))
		if round < patience {
			next = defuseMarkdown(next)
		} else {
			next = defuseMarkdown(defuseProse(next)) // text made to need many rounds forfeits its code
		}
		if next == text {
			return text
		}
		text = next
	}
	return "" // text built never to settle is not let out
}

type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

func apply(rewrites []rewrite, text string) string {
	for _, r := range rewrites {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}

// reference is what makes a keyword close an issue: spaces or markup, then #1,
// owner/repo#1, GH-1, an address, or a link to an issue.
const reference = `(?:#\d|[\s\p{Z}:*_~\\\[(<>\x60]+` +
	`(?:(?:[\w.-]+/[\w.-]+)?\\?#\d|gh-\d|https?://|\[[^\[\]\n]*\]\(\S*/(?:issues|pull)/\d))`

// Markers and commands get an escape that Visible does not undo, as it would a gap.
var rawRewrites = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{regexp.MustCompile(`(?i)<(!--\s*hb)`), "&lt;$1"},
		{regexp.MustCompile(`(?im)^([\t\p{Z}\p{Cf}]*)(/\p{Cf}*h\p{Cf}*b\b)`), `$1\$2`},
		// Also in code: a squash merge makes a pull request's text a commit message.
		closingKeyword(),
	}
})

var proseRewrites = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{regexp.MustCompile(`<!--`), "&lt;!--"},
		// Tags, but not links in angle brackets.
		{regexp.MustCompile(`<([!?/]|[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$))`), "<" + gap + "$1"},
		{regexp.MustCompile(`!\[`), "!" + gap + "["},
		// GitHub looks for mentions and references after it has decoded these.
		{regexp.MustCompile(`&(#[0-9xX]|commat;|num;)`), "&" + gap + "$1"},
		{regexp.MustCompile(`(https?://[^\s@]*/)@`), "$1%40"},
		mention(),
	}
})

var closingKeyword = sync.OnceValue(func() rewrite {
	return rewrite{regexp.MustCompile(`(?i)((?:\b|_)(?:cl|f|res))((?:ose[sd]?|ix(?:e[sd])?|olve[sd]?)` + reference + `)`), "${1}" + gap + "$2"}
})

var mention = sync.OnceValue(func() rewrite {
	return rewrite{regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9])`), "$1@" + gap + "$2"}
})

func defuseRaw(text string) string   { return apply(rawRewrites(), text) }
func defuseProse(text string) string { return apply(proseRewrites(), text) }

var githubMarkdown = sync.OnceValue(func() parser.Parser {
	return newParser(
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(),
			util.Prioritized(extension.NewTableParagraphTransformer(), 200))...),
	)
})

// defuseMarkdown defuses all but fenced code and code spans, and closes a fence
// left open. Indented code counts as prose: what comes before it on the page
// decides whether it is code.
func defuseMarkdown(text string) string {
	var out strings.Builder
	done, closer := 0, ""
	keep := func(from, to int) {
		to = min(to, len(text))
		if done <= from && from < to {
			out.WriteString(defuseProse(text[done:from]))
			out.WriteString(text[from:to])
			done = to
		}
	}
	// A fence is open if it swallows the paragraph that follows.
	walk(githubMarkdown(), text+"\n\nend", func(n ast.Node) {
		switch n := n.(type) {
		case *ast.FencedCodeBlock:
			from, to := extent(n)
			keep(from, to)
			if to > len(text)+len("\n\n") {
				opener := strings.TrimLeft(text[strings.LastIndexByte(text[:n.Pos()], '\n')+1:], " \t")
				closer = opener[:len(opener)-len(strings.TrimLeft(opener, opener[:1]))]
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				keep(n.Segment.Start, n.Segment.Stop)
			}
		}
	})
	out.WriteString(defuseProse(text[done:]))
	if closer != "" && !strings.HasSuffix(text, "\n") {
		out.WriteByte('\n')
	}
	return out.String() + closer
}

// CommitMessage returns a message that mentions nobody, and closes no issue but the one with that number.
func CommitMessage(text string, issue int) string {
	const stand = "\x00" // no commit's message holds one
	own := regexp.MustCompile(fmt.Sprintf(`([\s:(])#%d\b`, issue))
	text = own.ReplaceAllString(text, "${1}"+stand)
	text = apply([]rewrite{closingKeyword(), mention()}, text)
	return strings.ReplaceAll(text, stand, fmt.Sprint("#", issue))
}
