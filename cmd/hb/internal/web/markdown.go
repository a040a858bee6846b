package web

import (
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// mostMarkdown is the longest text in bytes that is parsed, which can take quadratic time.
const mostMarkdown = 8000

// markdown renders anyone's text. HTML in it is shown as text, and an image becomes a link.
func markdown(text string) template.HTML {
	md := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough, extension.Linkify),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inert{}, 0))),
	)
	var out strings.Builder
	if len(text) > mostMarkdown || md.Convert([]byte(text), &out) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	}
	return template.HTML(out.String())
}

// inert renders the nodes that could load, run or hide something.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink, ast.KindRawHTML, ast.KindHTMLBlock} {
		r.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			out, closing := inertTags(source, n)
			if !entering {
				out = closing
			}
			_, err := w.WriteString(out)
			return ast.WalkContinue, err
		})
	}
}

func inertTags(source []byte, node ast.Node) (opening, closing string) {
	escape := func(text []byte) string { return template.HTMLEscapeString(string(text)) }
	var target, label []byte
	switch n := node.(type) {
	case *ast.RawHTML:
		return escape(n.Segments.Value(source)), ""
	case *ast.HTMLBlock:
		text := n.Lines().Value(source)
		if n.HasClosure() {
			text = append(text, n.ClosureLine.Value(source)...)
		}
		return "<pre>" + escape(text), "</pre>"
	case *ast.Link:
		target = n.Destination
	case *ast.Image:
		target, label = n.Destination, []byte("Image: ")
	case *ast.AutoLink:
		target, label = n.URL(source), n.Label(source)
	}
	// A relative link would lead into this site.
	if u, err := url.Parse(string(target)); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return escape(label), ""
	}
	return `<a href="` + escape(target) + `" rel="noreferrer" target="_blank">` + escape(label), "</a>"
}
