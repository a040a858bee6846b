package redact

import (
	"strings"
	"testing"
)

// In what is wanted, ¦ stands for the mark and = for no change.
func checkCleaning(t *testing.T, clean func(string) string, cases [][2]string) {
	t.Helper()
	for _, tc := range cases {
		want := strings.ReplaceAll(tc[1], "¦", hiddenMark)
		if want == "=" {
			want = tc[0]
		}
		if got := clean(tc[0]); got != want {
			t.Errorf("%+q:\n got %+q\nwant %+q", tc[0], got, want)
		}
	}
}

func TestVisible(t *testing.T) {
	checkCleaning(t, Visible, [][2]string{
		{"a <!-- x\ny --> b", "a ¦ b"},
		{"<!-- x\r\n\r\n```\r\ny -->\r\nb", "¦\nb"},
		{"a\n\n<!-- never closed\n\nx", "a\n\n¦"},
		{"a <!-- shown as typed", "="},
		{"`<!-- a -->` ``x`<!-- b -->``\n```\n<!-- c -->\n[d]: #\n```\n\n    <!-- e -->", "="},
		{"` <!-- x -->\n\n`", "` ¦\n\n`"},
		{"\\`<!-- x -->`", "\\`¦`"},
		{"<div>\n`<!-- x -->`", "<div>\n`¦`"},
		{"- ```\n<!-- x -->", "- ```\n¦"},
		{"\u200b~~~\n<!-- x -->", "~~~\n¦"},
		{"# a <!-- x --><? y ?>", "# a ¦¦"},
		{"[//]: # (x)\n[comment]: <> \"y\nz\"\ntext", "¦\n¦\ntext"},
		{"> [//]: # (x)", "> ¦"},
		{"see [Docs]\n\n[docs]: https://example.com 'x'\n[docs]: y", "see [Docs]\n\n[docs]: https://example.com¦\n¦"},
		{"[note]: this is a sentence", "="},

		// A browser hides from <? to the next >.
		{"<?php\n$cart->total();\n\nIt is wrong. <!-- x -->", "¦total();\n\nIt is wrong. ¦"},
		{"<?php\n\nx", "¦"},
		{"it starts with <?php and fails", "="},
		{"a <? x > `<!-- y -->` ?> `<!-- z -->`", "a ¦ `¦` ?> `<!-- z -->`"},
	})
}

func TestVisibleWithPHP(t *testing.T) {
	checkCleaning(t, VisibleWithPHP, [][2]string{
		{"<?php\n$cart->total();\n\nIt is wrong.", "="},
		{"<?php\necho 1;\n\nMend it. <!-- x --><? y ?>", "<?php\necho 1;\n\nMend it. ¦¦"},
	})
}

func TestShapelessCharacters(t *testing.T) {
	cases := [][2]string{
		{"می\u200cخواهم", "="},
		{"क्\u200dष അവന്\u200d", "="},
		{"👩🏽\u200d💻 🏳\ufe0f\u200d🌈 ⚠\ufe0f 1\ufe0f\u20e3", "="},
		{"🏴" + flagTags("gbsct"), "="},
		{"葛\U000e0100 \u0600١", "="},
		{"\ufeff@\u200bowner", "@owner"},
		{"🏴" + flagTags("obey"), "🏴¦"},
		{"a\u200db \u200dc", "a¦b ¦c"},
		{"ی\u200c\u200d\u200cخ", "ی¦خ"},
		{"⚠\ufe0f\ufe0f\ufe0e", "⚠¦"},
		{"a\u200b\u202e\U000e0041\U000e0100b\x00", "a¦b¦"},
	}
	checkCleaning(t, Visible, cases)
	checkCleaning(t, Literal, cases)
}

func TestLiteral(t *testing.T) {
	checkCleaning(t, Literal, [][2]string{{"<?php <!-- a -->\r\n\x1b[31mred\x1b[0m\xff", "<?php <!-- a -->\nred"}})
}

func TestOutsideCode(t *testing.T) {
	got := strings.Fields(OutsideCode("a `x` b\n```\nx\n```\n- c\n\n> d\n\n    x"))
	if strings.Join(got, "") != "abcd" {
		t.Errorf("got %q", got)
	}
}
