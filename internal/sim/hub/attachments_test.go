package hub

import (
	"image/png"
	"net/http"
	"regexp"
	"testing"
)

// fetch returns the status, and checks that a success is a PNG.
func (w *world) fetch(address, token string) int {
	w.Helper()
	req, err := http.NewRequestWithContext(w.Context(), http.MethodGet, address, nil)
	if err != nil {
		w.Fatal(err)
	}
	req.Header.Set("Authorization", "token "+token)
	resp, err := w.client.Do(req)
	if err != nil {
		w.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := png.Decode(resp.Body); err != nil && resp.StatusCode == http.StatusOK {
		w.Error(err)
	}
	return resp.StatusCode
}

func TestImagesAreSigned(t *testing.T) {
	w := start(t, shop+"private: true\n")
	address, pr := w.act("upload"), w.propose("fix")
	w.act("edit", "1", "![shot]("+address+") <!-- <img src='"+address+"'> -->")
	w.act("comment", "1", `<img width="9" src="`+address+`" />`)
	w.act("edit", pr, "**See** ![shot]("+address+") and `"+address+"`")
	rendered := w.ask(inRepo("issue(number:1){bodyHTML comments(first:1){nodes{bodyHTML}}} pullRequest(number:6){body bodyHTML}"))
	links := regexp.MustCompile(`http://`+ImageHost+`/[^?]+\?jwt=\w+`).FindAllString(rendered, -1)
	if len(links) != 3 {
		t.Fatalf("%d signed links in %s", len(links), rendered)
	}
	expect := func(what string, got, want int) {
		t.Helper()
		if got != want {
			t.Errorf("%s: %d, want %d", what, got, want)
		}
	}
	expect("a signed link", w.fetch(links[0], ""), http.StatusOK)
	expect("a wrong signature", w.fetch(links[0]+"X", ""), http.StatusNotFound)
	expect("the address with no token", w.fetch(address, ""), http.StatusNotFound)
	expect("the address with a classic token", w.fetch(address, w.Token("owner")), http.StatusOK)
	w.act("token", "fine-grained")
	expect("the address with a fine-grained token", w.fetch(address, w.Token("owner")), http.StatusNotFound)
	w.act("advance", "5m")
	expect("an old link", w.fetch(links[0], ""), http.StatusNotFound)
}
