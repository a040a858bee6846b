package web

import (
	"strings"
	"testing"
)

func TestCardForm(t *testing.T) {
	s := siteWithCards(t, cardsPerPage+1)
	long := strings.Repeat("x", 40_000)
	for _, step := range []struct {
		link, form string
		status     int
		want       []string
	}{
		{"inbox", "", 200, []string{"<title>(26) Inbox", "Page 1 of 2", "&lt;/textarea&gt;Draft"}},
		{"inbox?page=99", "", 200, []string{"Page 2 of 2", "card-26-a"}},
		// A failed approval keeps the reply, the action and the ticks.
		{"cards/1-a", "do=approve&reply=Mine&action=close&point=2", 500, []string{"No GitHub here", "\nMine</textarea>", `"close" selected`, `point 1">`, `point 2" checked`}},
		{"cards/1-a", "", 200, []string{"\nMine</textarea>"}},
		{"cards/1-a", "do=approve&reply=" + long, 409, []string{"shorten it", long}},
		{"cards/99-a", "do=approve&reply=Orphan", 404, []string{"Orphan"}},
		{"cards/2-a", "do=save&page=1&reply=Changed", 303, nil},
		{"inbox", "", 200, []string{"Saved the draft", "\nChanged</textarea>"}},
		{"cards/2-a", "do=ignore", 303, nil},
		{"inbox", "", 200, []string{"<title>(25) Inbox"}},
		{"cards/2-a", "do=approve&reply=Late", 409, []string{"it is ignored", "Late"}},
	} {
		w := visit(s, s.gate.base+"/"+step.link, step.form)
		if w.Code != step.status {
			t.Errorf("%s %.60s: %d, want %d", step.link, step.form, w.Code, step.status)
		}
		for _, want := range step.want {
			if !strings.Contains(w.Body.String(), want) {
				t.Errorf("%s %.60s: lacks %.60q", step.link, step.form, want)
			}
		}
	}
}

func TestMarkdown(t *testing.T) {
	const rest = `" rel="noreferrer" target="_blank">`
	long := strings.Repeat("[", mostMarkdown)
	for text, want := range map[string]string{
		"**a** `<b>`":                    "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"a <img src=x onerror=y>":        "<p>a &lt;img src=x onerror=y&gt;</p>",
		"<script>\na\n</script>":         "<pre>&lt;script&gt;\na\n&lt;/script&gt;</pre>",
		"![a](https://x.invalid/a.png)":  `<p><a href="https://x.invalid/a.png` + rest + "Image: a</a></p>",
		`[a](https://x.invalid/"b)`:      `<p><a href="https://x.invalid/&#34;b` + rest + "a</a></p>",
		"[a](javascript://x/%0Aalert)":   "<p>a</p>",
		"<javascript:alert(1)>":          "<p>javascript:alert(1)</p>",
		"[a](settings) [b](//x.invalid)": "<p>a b</p>",
		long + "<":                       "<pre>" + long + "&lt;</pre>",
	} {
		if got := strings.TrimSpace(string(markdown(text))); got != want {
			t.Errorf("%.80q gives %.200s", text, got)
		}
	}
}
