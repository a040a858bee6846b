package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

// settings say where the facts are checked, and how gently.
type settings struct {
	repo            job.Repo
	project         config.Project
	token, outsider string
	// narrowToken returns one with only the scope repo, good until the test ends, or "" if there is none.
	narrowToken func(*testing.T) string
	pace        time.Duration // between writes
	patience    time.Duration // for a write to show
	network     http.RoundTripper
	tick        func() // lets GitHub's clock reach another second
}

// readSettings takes the token from a variable of its own, so that no login that happens to be there is used.
func readSettings(getenv func(string) string) (s settings, err error) {
	get := func(name string) string { return strings.TrimSpace(getenv("HB_CONTRACT_" + name)) }
	for _, name := range []string{"REPO", "PROJECT", "TOKEN"} {
		if get(name) == "" {
			return s, fmt.Errorf("set HB_CONTRACT_%s", name)
		}
	}
	s.repo, err = config.ParseRepo(get("REPO"), cmp.Or(getenv("GH_HOST"), "github.com"))
	if err != nil {
		return s, fmt.Errorf("HB_CONTRACT_REPO: %w", err)
	}
	s.project, err = config.ParseProject(get("PROJECT"), s.repo.Host)
	if err != nil {
		return s, fmt.Errorf("HB_CONTRACT_PROJECT: %w", err)
	}
	if !s.repo.Is(get("SCRATCH")) {
		return s, fmt.Errorf("this test writes to %s and Project %s; if nothing there matters, set HB_CONTRACT_SCRATCH=%[1]s", s.repo, s.project)
	}
	s.patience, err = time.ParseDuration(cmp.Or(get("PATIENCE"), "10m"))
	if err != nil || s.patience <= 0 {
		return s, errors.New("set HB_CONTRACT_PATIENCE to a time such as 20m")
	}
	s.token, s.outsider = get("TOKEN"), get("OUTSIDER_TOKEN")
	s.narrowToken = func(*testing.T) string { return get("NARROW_TOKEN") }
	s.pace, s.network, s.tick = time.Second, http.DefaultTransport, func() { time.Sleep(2 * time.Second) }
	return s, nil
}

func TestOnlyAScratchRepositoryIsAccepted(t *testing.T) {
	valid := map[string]string{"REPO": "github.localhost/acme/scratch", "PROJECT": "acme/1", "TOKEN": "made-up", "SCRATCH": "acme/scratch"}
	for _, c := range []struct {
		name, value string
		accepted    bool
	}{
		{"SCRATCH", " Acme/Scratch ", true},
		{"SCRATCH", "", false},
		{"SCRATCH", "1", false},
		{"SCRATCH", "acme/shop", false},
		{"REPO", "", false},
		{"PROJECT", "acme", false},
		{"TOKEN", "", false},
		{"PATIENCE", "30", false},
	} {
		env := maps.Clone(valid)
		env[c.name] = c.value
		_, err := readSettings(func(name string) string { return env[strings.TrimPrefix(name, "HB_CONTRACT_")] })
		if (err == nil) != c.accepted || err != nil && !strings.Contains(err.Error(), "HB_CONTRACT_"+c.name) {
			t.Errorf("%s=%q: got %v", c.name, c.value, err)
		}
	}
}
