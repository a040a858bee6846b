package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
)

// Only blocks are parsed: goldmark's inline parsers take quadratic time on hostile text.
var blockMarkdown = sync.OnceValue(func() parser.Parser { return newParser() })

// Visible strips from GitHub text what a reader of the rendered page would not
// see: HTML comments and unused link definitions outside code, and characters
// that have no shape. Line ends become newlines. It takes linear time.
func Visible(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	var out strings.Builder
	done, used := 0, usedLabels(text)
	walk(blockMarkdown(), text, func(n ast.Node) {
		if n.Type() != ast.TypeBlock || n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
			return
		}
		from, to := extent(n)
		html, isHTML := n.(*ast.HTMLBlock)
		if isHTML && html.HasClosure() {
			to = html.ClosureLine.Stop
		}
		if from < done || from >= to {
			return
		}
		out.WriteString(text[done:from])
		block := text[from:to]
		if !isHTML && n.Kind() != ast.KindHeading {
			block = stripDefinitions(&out, block, used)
		}
		stripComments(&out, block, isHTML)
		done = to
	})
	out.WriteString(text[done:])
	// Last, because a shapeless character before a fence makes it no fence.
	return drop(out.String(), isShapeless)
}

// isShapeless covers zero-width, bidi and tag characters, fillers and variation
// selectors, except the one that makes a symbol an emoji.
func isShapeless(r rune) bool {
	return isControl(r) || r > unicode.MaxASCII && r != '\ufe0f' &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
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
func stripDefinitions(out *strings.Builder, paragraph string, used map[string]bool) string {
	for {
		m := definitionPattern().FindStringSubmatch(paragraph)
		if m == nil {
			return paragraph
		}
		paragraph = paragraph[len(m[0]):]
		if label := foldLabel(m[2]); used[label] {
			delete(used, label) // only the first definition counts
			out.WriteString(m[1])
			if strings.HasSuffix(m[0], "\n") {
				out.WriteByte('\n')
			}
		}
	}
}

// stripComments writes one block to out without its comments. In an HTML block
// there are no code spans or escapes, and a comment needs no end.
func stripComments(out *strings.Builder, block string, isHTML bool) {
	comments := [...]struct {
		opener, closer string
		endless        bool // remembered, so that each search fails only once
	}{{opener: "<!--", closer: "-->"}, {opener: "<?", closer: "?>"}, {opener: "<![CDATA[", closer: "]]>"}}
	runs := backtickRuns(block)
	done := 0
	for i := 0; i < len(block); {
		next := i + 1
		switch c := block[i]; {
		case c == '\\' && !isHTML:
			next++
		case c == '`' && !isHTML:
			next = runs.skipSpan(block, i)
		case c == '<':
			for k := range comments {
				kind := &comments[k]
				if kind.endless || !strings.HasPrefix(block[i:], kind.opener) {
					continue
				}
				_, after, closed := strings.Cut(block[i+2:], kind.closer) // <!--> is a whole comment
				kind.endless = !closed
				if closed || isHTML {
					out.WriteString(block[done:i])
					next = len(block) - len(after)
					done = next
				}
			}
		}
		i = next
	}
	out.WriteString(block[done:])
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
