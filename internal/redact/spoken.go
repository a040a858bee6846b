package redact

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
)

// Spoken returns the lines that Markdown's author says in their own voice: not
// those in a quote, a list, code, a link's text or HTML, nor any that are hidden.
func Spoken(markdown string) []string {
	source := cleaner{}.markdown(markdown)
	var lines []string
	quoting := 0 // HTML elements that stay open over a blank line
	walk(newParser(parser.WithInlineParsers(parser.DefaultInlineParsers()...)), source, func(n ast.Node) {
		if n.Kind() == ast.KindHTMLBlock {
			from, to := extent(n)
			html := strings.ToLower(source[from:to])
			for _, tag := range []string{"blockquote", "code", "details"} {
				quoting = max(0, quoting+strings.Count(html, "<"+tag)-strings.Count(html, "</"+tag))
			}
		}
		text, isText := n.(*ast.Text)
		if !isText || quoting > 0 || n.Parent().Kind() != ast.KindParagraph || n.Parent().Parent().Kind() != ast.KindDocument {
			return
		}
		if before, follows := n.PreviousSibling().(*ast.Text); n.PreviousSibling() == nil || follows && (before.SoftLineBreak() || before.HardLineBreak()) {
			line, _, _ := strings.Cut(source[text.Segment.Start:], "\n")
			lines = append(lines, line)
		}
	})
	return lines
}
