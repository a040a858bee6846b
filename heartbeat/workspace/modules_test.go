package workspace

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"hb/internal/git"
)

func TestWebAddress(t *testing.T) {
	const shop = "https://github.test/acme/shop.git"
	for raw, want := range map[string]string{
		"../lib.git":                       "https://github.test/acme/lib.git",
		"git@github.test:acme/lib.git":     "https://github.test/acme/lib.git",
		"ssh://git@other.test:22/lib":      "https://other.test/lib",
		"http://me:pw@github.test/a/b":     "https://github.test/a/b",
		"https://github.test@other.test/a": "https://other.test/a",
		"file:///srv/lib":                  "",
		"/srv/lib":                         "",
		"ext::true":                        "",
		"":                                 "",
	} {
		if got := webAddress(raw, shop, shop); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestOnlyGitHubGetsTheToken(t *testing.T) {
	serve := func() (string, *atomic.Value) {
		var header atomic.Value
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			header.Store(r.Header.Get("Authorization"))
			http.NotFound(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL + "/acme/lib.git", &header
	}
	github, atGitHub := serve()
	other, atOther := serve()
	s := Site{Mirror: git.NewMirror(t.TempDir()+"/shop.git", github, func(context.Context) (string, error) { return secret, nil })}
	for _, address := range []string{github, other} {
		if s.inModule(mirrorName(address), address).fetchCommit(t.Context(), "HEAD") == nil {
			t.Errorf("fetched from %s, which has nothing", address)
		}
	}
	if atGitHub.Load() == nil || atGitHub.Load() == "" || atOther.Load() != "" {
		t.Errorf("GitHub got %q, and the other host %q", atGitHub.Load(), atOther.Load())
	}
}
