package redact

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxDepth bounds the nesting of quotes and lists. Parsing costs depth times length.
const maxDepth = 32

// newParser returns a Markdown parser that knows blocks, and whatever options add.
func newParser(options ...parser.Option) parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, b := range blocks {
		if p := b.Value.(parser.BlockParser); p == parser.NewBlockquoteParser() || p == parser.NewListParser() {
			blocks[i] = util.Prioritized(shallow{p}, b.Priority)
		}
	}
	return parser.NewParser(append(options, parser.WithBlockParsers(blocks...))...)
}

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// walk parses source and visits its nodes in order.
func walk(p parser.Parser, source string, visit func(ast.Node)) {
	_ = ast.Walk(p.Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(n)
		}
		return ast.WalkContinue, nil
	})
}

// extent is the range of source from a block's first line to its last.
func extent(block ast.Node) (from, to int) {
	lines := block.Lines()
	if lines.Len() == 0 {
		return 0, 0
	}
	return lines.At(0).Start, lines.At(lines.Len() - 1).Stop
}
