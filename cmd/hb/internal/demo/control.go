package demo

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"hb/internal/config"
	"hb/internal/sim/hub"
)

const (
	urlVariable    = "HB_DEMO_URL"
	secretVariable = "HB_DEMO_SECRET"
	tokenVariable  = "HB_DEMO_TOKEN" // git in the checkout logs in with it, if it is set

	actPath   = "/_act"
	tokenPath = "/_token"
)

// order is the body of a request to either path. The answer is plain text.
type order struct {
	Login string   `json:"login"`
	Words []string `json:"words"`
}

// serve answers the playground's own paths, and leaves the rest to the simulator.
func (p *Playground) serve(w http.ResponseWriter, r *http.Request) {
	proxied := r.URL.Host != ""
	if proxied || r.URL.Path != actPath && r.URL.Path != tokenPath {
		p.hub.ServeHTTP(w, r)
		return
	}
	if !p.fromOwner(r) {
		http.Error(w, "This takes a POST with the secret from the playground's env file, and none from a web page.", http.StatusForbidden)
		return
	}
	var o order
	if err := json.NewDecoder(r.Body).Decode(&o); err != nil || o.Login == "" {
		http.Error(w, `Send JSON such as {"login": "owner", "words": ["close", "1"]}.`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if r.URL.Path == tokenPath {
		fmt.Fprint(w, p.hub.Token(o.Login))
		return
	}
	result, err := p.hub.Act(o.Login, o.Words...)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	fmt.Fprint(w, result)
}

// fromOwner wants the secret, which only the env file holds. A browser adds an Origin to every POST.
func (p *Playground) fromOwner(r *http.Request) bool {
	knowsSecret := subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+p.secret)) == 1
	return knowsSecret && r.Method == http.MethodPost && r.Header.Get("Origin") == ""
}

// Act has login do one of the simulator's verbs, in the playground that the environment names.
func Act(ctx context.Context, login string, words ...string) (string, error) {
	return send(ctx, actPath, order{login, words})
}

// Verbs lists what Act can do, one a line.
func Verbs() string { return hub.Verbs() }

// Identity returns the KEY=VALUE lines under which hb, gh and git act as login in that playground.
func Identity(ctx context.Context, login string) ([]string, error) {
	token, err := send(ctx, tokenPath, order{Login: login})
	if err != nil {
		return nil, err
	}
	email := login + "@example.com"
	return []string{
		"GH_TOKEN=" + token, tokenVariable + "=" + token,
		"GIT_AUTHOR_NAME=" + login, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + login, "GIT_COMMITTER_EMAIL=" + email,
	}, nil
}

func send(ctx context.Context, path string, o order) (string, error) {
	const remedy = "run `hb demo --serve --dir DIR` in another terminal, and then `. DIR/env` in this one"
	url, secret := os.Getenv(urlVariable), os.Getenv(secretVariable)
	if url == "" || secret == "" {
		return "", &config.Error{Problem: "this shell is not in a playground", Remedy: remedy}
	}
	body, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+secret)
	direct := &http.Transport{DisableKeepAlives: true} // it uses no proxy, and follows no redirect
	resp, err := direct.RoundTrip(req)
	if err != nil {
		return "", fmt.Errorf("the playground does not answer (%w); %s", err, remedy)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(string(answer))
	switch resp.StatusCode {
	case http.StatusOK:
		return text, nil
	case http.StatusUnprocessableEntity:
		return "", &config.Error{Problem: text}
	}
	return "", errors.New("the playground refuses: " + text)
}
