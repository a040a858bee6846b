package redact

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// In what is wanted, ¦ stands for a gap and = for no change.
var outgoingCases = [][2]string{
	{"ask @owner, _@acme/team_ or @a@b", "ask @¦owner, _@¦acme/team_ or @¦a@b"},
	{"owner@example.com, a < b, <https://example.com>, see #1, prefixes #2", "="},
	{"closes [it](https://example.com/a/b/issues/3), fixture#1", "cl¦oses [it](https://example.com/a/b/issues/3), fixture#1"},
	{"&#64;owner", "&¦#64;owner"},
	{"https://example.com/@scope/pkg", "https://example.com/%40scope/pkg"},
	{"<!-- hb:key -->x <!-- y", "&lt;!-- hb:key -->x &lt;!-- y"},
	{"/hb approve\n  /HB ceo go\nuse /hb", "\\/hb approve\n  \\/HB ceo go\nuse /hb"},
	{"Fixes #1, closes: acme/shop#2", "F¦ixes #1, cl¦oses: acme/shop#2"},
	{"**Resolved** https://example.com/a/b/issues/3, fix GH-4", "**Res¦olved** https://example.com/a/b/issues/3, f¦ix GH-4"},
	{"![x](https://example.com/a) <img src=x> Vec<String>", "!¦[x](https://example.com/a) <¦img src=x> Vec<¦String>"},
	{"`@types/node` and\n```html\n<!-- note --> @media ![x](y)\n```", "="},
	{"```\n<!-- hb:key -->\n/hb approve\nfixes #1\n```", "```\n&lt;!-- hb:key -->\n\\/hb approve\nf¦ixes #1\n```"},
	{" ~~~~go\n@open", " ~~~~go\n@open\n~~~~"},
	{"```", "```\n```"},
	{"- ```\n  @code\n@owner", "- ```\n  @code\n@¦owner"},
	{"<a title='`'>@owner`", "<¦a title='`'>@¦owner`"},
	{"a|b\n-|-\n`x|@owner`", "a|b\n-|-\n`x|@¦owner`"},
	{"a\xff\x00\x1b[31mb\r\n", "ab\n"},
	{secret[:5] + "\x00" + secret[5:], mask},
}

func TestOutgoing(t *testing.T) {
	for _, tc := range outgoingCases {
		want := strings.ReplaceAll(tc[1], "¦", gap)
		if want == "=" {
			want = tc[0]
		}
		if got := New(secret).Outgoing(tc[0], 1000); got != want {
			t.Errorf("%q:\n got %q\nwant %q", tc[0], got, want)
		}
	}
}

func TestOutgoingCuts(t *testing.T) {
	var r *Redactor
	got := r.Outgoing("```\n"+strings.Repeat("é", 500), 100)
	if len(got) > 100 || len(got) < 90 || !strings.HasSuffix(got, "é\n```\n\n"+cutNote) {
		t.Errorf("got %q", got)
	}
	if got := r.Outgoing(strings.Repeat("word ", 50), 60); strings.Contains(got, "\n") || !strings.HasSuffix(got, cutNote) {
		t.Errorf("a title became %q", got)
	}
}

func FuzzOutgoing(f *testing.F) {
	for _, tc := range outgoingCases {
		f.Add(tc[0], uint16(1000))
		f.Add(tc[0]+tc[0], uint16(len(tc[0])))
	}
	r := New(secret)
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	code := regexp.MustCompile(`(?s)<code.*?</code>|<a [^>]*>`)
	live := regexp.MustCompile(`<img|<!--|[\s>]@[A-Za-z0-9]`)
	raw := regexp.MustCompile(`(?im)^ */hb\b|<!-- *hb|\b(fixes|closes) +#\d`)
	f.Fuzz(func(t *testing.T, text string, size uint16) {
		limit := int(size) + 1
		got := r.Outgoing(text, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.Contains(got, secret) || raw.MatchString(got) {
			t.Fatalf("got %q", got)
		}
		if again := r.Outgoing(got, limit); again != got {
			t.Fatalf("%q became %q", got, again)
		}
		var page strings.Builder
		if err := markdown.Convert([]byte(got+"\n\nfooter"), &page); err != nil {
			t.Fatal(err)
		}
		if live.MatchString(code.ReplaceAllString(page.String(), "·")) || !strings.HasSuffix(page.String(), "<p>footer</p>\n") {
			t.Fatalf("%q renders as %q", got, page.String())
		}
	})
}

func TestPlain(t *testing.T) {
	if got := Plain("\x1b[1;31mé\x1b[0m\t\x1b]0;title\ab\r\n\u009b2J\x1bc\u202e\x7f\xffc\x1b"); got != "é\tb\nc" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkHostileText shows time growing in step with length: MB/s stays level.
func BenchmarkHostileText(b *testing.B) {
	for _, unit := range []string{"> ", "- ", "x<!--", "`x``", "[", "[a]: b\n", "a\n"} {
		for _, size := range []int{16 << 10, 256 << 10} {
			text := strings.Repeat(unit, size/len(unit)) + "x"
			b.Run(unit, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Visible(text)
				}
			})
		}
	}
}
