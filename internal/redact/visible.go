package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
)

// Only blocks are parsed: goldmark's inline parsers take quadratic time on hostile text.
var blockMarkdown = sync.OnceValue(func() parser.Parser { return newParser() })

// hiddenMark stands where text has been taken out.
const hiddenMark = "[hb left out hidden text]"

// Visible replaces with a mark what a reader of GitHub's rendered page would not
// see: HTML comments and unused link definitions outside code, and characters
// that have no shape. Line ends become newlines. It takes linear time.
func Visible(text string) string { return cleaner{mark: hiddenMark}.markdown(text) }

// VisibleWithPHP is Visible for a trusted author. It keeps what follows a `<?php`
// that they forgot to fence, which a browser takes for the start of a comment.
func VisibleWithPHP(text string) string {
	return cleaner{mark: hiddenMark, keepPHP: true}.markdown(text)
}

// Literal is Visible for text that GitHub does not render, such as a title, a
// diff or a log. It also drops a terminal's colour codes.
func Literal(text string) string {
	text = strings.ToValidUTF8(text, "")
	if strings.ContainsAny(text, "\x1b\u009b") {
		text = escapes().ReplaceAllString(text, "")
	}
	return replaceShapeless(newlines(text), hiddenMark)
}

func newlines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
}

// A cleaner takes the hidden parts out of Markdown.
type cleaner struct {
	mark    string // stands for each part
	keepPHP bool
}

func (c cleaner) markdown(text string) string {
	text = newlines(text)
	var out strings.Builder
	done, used := 0, usedLabels(text)
	walkProse(text, func(n ast.Node, from, to int) {
		out.WriteString(text[done:from])
		block := text[from:to]
		isHTML := n.Kind() == ast.KindHTMLBlock
		if !isHTML && n.Kind() != ast.KindHeading {
			block = c.stripDefinitions(&out, block, used)
		}
		c.stripComments(&out, block, isHTML)
		done = to
	})
	out.WriteString(text[done:])
	// Last, because a shapeless character before a fence makes it no fence.
	return replaceShapeless(out.String(), c.mark)
}

// walkProse visits the blocks that hold text and are no code, in order, each with its range.
func walkProse(text string, visit func(n ast.Node, from, to int)) {
	done := 0
	walk(blockMarkdown(), text, func(n ast.Node) {
		if n.Type() != ast.TypeBlock || n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
			return
		}
		from, to := extent(n)
		if html, isHTML := n.(*ast.HTMLBlock); isHTML && html.HasClosure() {
			to = html.ClosureLine.Stop
		}
		if done <= from && from < to {
			visit(n, from, to)
			done = to
		}
	})
}

// OutsideCode is Markdown without its code blocks and spans, in which GitHub makes no links.
func OutsideCode(text string) string {
	var out strings.Builder
	walkProse(text, func(_ ast.Node, from, to int) {
		block := text[from:to]
		runs := backtickRuns(block)
		for i := 0; i < len(block); {
			if block[i] == '`' {
				out.WriteByte(' ')
				i = runs.skipSpan(block, i)
				continue
			}
			out.WriteByte(block[i])
			i++
		}
		out.WriteByte('\n')
	})
	return out.String()
}

var (
	labelPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^\[\]]+)\](:?)`) })
	// The groups are the definition without its title, and its label.
	definitionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[ \t>]*(\[((?:[^\[\]\\]|\\.)+)\]:\s*(?:<[^<>\n]*>|\S+))` +
			`(?:\s+(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\)))?[ \t]*(?:\n|$)`)
	})
)

func foldLabel(label string) string { return strings.ToLower(strings.Join(strings.Fields(label), " ")) }

func usedLabels(text string) map[string]bool {
	used := map[string]bool{}
	if strings.Contains(text, "]:") {
		for _, m := range labelPattern().FindAllStringSubmatch(text, -1) {
			if m[2] == "" {
				used[foldLabel(m[1])] = true
			}
		}
	}
	return used
}

// stripDefinitions returns the paragraph without the link definitions at its
// start. Of those that a link uses, it writes the address to out.
func (c cleaner) stripDefinitions(out *strings.Builder, paragraph string, used map[string]bool) string {
	for {
		m := definitionPattern().FindStringSubmatch(paragraph)
		if m == nil {
			return paragraph
		}
		paragraph = paragraph[len(m[0]):]
		kept := c.mark
		if label := foldLabel(m[2]); used[label] {
			delete(used, label) // only the first definition counts
			kept = m[1]
			if !strings.HasSuffix(strings.TrimSpace(m[0]), m[1]) { // it has a title
				kept += c.mark
			}
		}
		out.WriteString(kept)
		if kept != "" && strings.HasSuffix(m[0], "\n") {
			out.WriteByte('\n')
		}
	}
}

// A comment is a kind of HTML that a browser does not show.
type comment struct {
	opener string
	closer string // without it, Markdown shows the opener in a paragraph as typed
	end    string // where a browser takes it to end
	open   bool   // no closer is left; remembered, so that each search fails only once
}

// stripComments writes one block to out without its comments. In an HTML block
// there are no code spans or escapes, and a comment needs no end.
func (c cleaner) stripComments(out *strings.Builder, block string, isHTML bool) {
	comments := []comment{
		{opener: "<!--", closer: "-->", end: "-->"},
		{opener: "<?", closer: "?>", end: ">"},
		{opener: "<![CDATA[", closer: "]]>", end: ">"},
	}
	runs := backtickRuns(block)
	done := 0
	rawUntil := 0 // Markdown passes what is before this to the browser as it is
	if isHTML {
		rawUntil = len(block)
	}
	for i := 0; i < len(block); {
		next, raw := i+1, i < rawUntil
		switch b := block[i]; {
		case b == '\\' && !raw:
			next++
		case b == '`' && !raw:
			next = runs.skipSpan(block, i)
		case b == '<':
			k := slices.IndexFunc(comments, func(kind comment) bool { return strings.HasPrefix(block[i:], kind.opener) })
			if k < 0 || c.keepPHP && strings.HasPrefix(block[i:], "<?php") {
				break
			}
			kind, rest := &comments[k], block[i+2:] // <!--> is a whole comment
			if !raw {
				after, closed := kind.close(rest)
				if !closed {
					break
				}
				rawUntil = len(block) - len(after)
			}
			_, after, _ := strings.Cut(rest, kind.end)
			out.WriteString(block[done:i] + c.mark)
			next = len(block) - len(after)
			done = next
		}
		i = next
	}
	out.WriteString(block[done:])
}

// close returns the text after the comment's closer, if it has one.
func (c *comment) close(text string) (after string, closed bool) {
	if c.open {
		return "", false
	}
	_, after, closed = strings.Cut(text, c.closer)
	c.open = !closed
	return after, closed
}

// backticks holds the positions of the runs of backticks still ahead, by length.
type backticks map[int][]int

func runLength(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

func backtickRuns(block string) backticks {
	runs := backticks{}
	for i := 0; i < len(block); i++ {
		if block[i] == '`' {
			n := runLength(block[i:])
			runs[n] = append(runs[n], i)
			i += n
		}
	}
	return runs
}

// skipSpan returns the end of the code span that opens at i, or of the run if nothing closes it.
func (b backticks) skipSpan(block string, i int) int {
	n := runLength(block[i:])
	for len(b[n]) > 0 && b[n][0] <= i {
		b[n] = b[n][1:]
	}
	if len(b[n]) == 0 {
		return i + n
	}
	return b[n][0] + n
}
