package contract

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/sim/hub"
)

// target is replaced under the build tag.
var target = simulator

// simulator must be empty again at the end.
func simulator(t *testing.T) settings {
	const repo = "acme/scratch"
	h, err := hub.New(t.TempDir(), hub.Board{Repo: repo, Fields: map[string][]string{"Priority": {"Very high", "Low"}}})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	for _, entry := range append(h.Env(server.URL, "owner", t.TempDir()), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	t.Cleanup(func() {
		refs, err := git.Repo{Dir: h.RepoDir(repo)}.Run(context.Background(), "for-each-ref", "--format=%(refname)", "refs/heads", "refs/hb")
		if issues := h.State().Issues; err != nil || refs != "refs/heads/main" || len(issues) > 0 {
			t.Errorf("left behind: refs %q (%v), issues %+v", refs, err, issues)
		}
		for _, violation := range h.Violations() {
			t.Error(violation)
		}
	})
	act := func(words ...string) {
		if _, err := h.Act("owner", words...); err != nil {
			t.Error(err)
		}
	}
	proxy, _ := url.Parse(server.URL)
	return settings{
		repo: job.ParseRepo(hub.Host, repo), project: config.Project{Owner: "acme", Number: 1},
		token: h.Token("owner"), outsider: h.Token("stranger"),
		network: &http.Transport{Proxy: http.ProxyURL(proxy)},
		tick:    func() { act("advance", "2s") },
		narrowToken: func(t *testing.T) string {
			act("scopes", "repo")
			t.Cleanup(func() { act("scopes", "repo,project") })
			return h.Token("owner")
		},
	}
}
