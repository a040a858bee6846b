package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/state"
)

const ownHost = "127.0.0.1:8378"

// siteWithCards has that many cards, 1-a and on, and no GitHub.
func siteWithCards(t *testing.T, cards int) *Site {
	t.Helper()
	repo := job.ParseRepo("github.invalid", "acme/shop")
	m := &machine.Machine{Config: &config.Config{Repos: []config.Repo{{Repo: repo}}}, State: state.Dir(t.TempDir())}
	s, err := New(Backend{Machine: func() *machine.Machine { return m }, Connect: func(*machine.Machine) error { return errors.New("no GitHub here") }})
	for n := 1; n <= cards && err == nil; n++ {
		err = m.Inbox().Save(job.Draft{
			ID: fmt.Sprint(n, "-a"), Created: time.Unix(int64(n), 0), Stage: job.Undecided, Ref: job.Ref{Repo: repo, Number: n}, Title: "<b>Private</b>",
			Action: job.Comment, Actions: []job.Action{job.Comment, job.Close}, Reply: "</textarea>Draft", Points: make([]job.Finding, n%2*2),
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// visit sends a logged-in browser's request, which is a POST if there is a form. Headers come as "Name: value".
func visit(s *Site, path, form string, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodGet, "http://"+ownHost+path, strings.NewReader(form))
	if form != "" {
		req.Method = http.MethodPost
	}
	for _, header := range append([]string{"Host: " + ownHost, "Cookie: hb=" + s.gate.cookie, "Content-Type: application/x-www-form-urlencoded"}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	req.Host = req.Header.Get("Host")
	w := httptest.NewRecorder()
	s.ServeHTTP(w, req)
	return w
}

func TestGuards(t *testing.T) {
	s := siteWithCards(t, 1)
	list, one, bearer := s.gate.base+"/inbox", s.gate.base+"/cards/1-a", "Authorization: Bearer "+string(s.gate.token)
	for _, c := range []struct {
		name, path, form, header string
		want                     int
	}{
		{"logged in", list, "", "Host: localhost:9000", 200},
		{"IPv6", list, "", "Host: [::1]:8378", 200},
		{"beside another port's cookie", list, "", "Cookie: hb=other; hb=" + s.gate.cookie, 200},
		{"no cookie", list, "", "Cookie: ", 401},
		{"no cookie, deciding", one, "do=ignore", "Cookie: ", 401},
		{"wrong cookie", list, "", "Cookie: hb=wrong", 401},
		{"no base", "/inbox", "", bearer, 401},
		{"bare address", "/", "", "Cookie: ", 401},
		{"foreign host", list, "", "Host: example.invalid:8378", 421},
		{"host that only starts well", list, "", "Host: 127.0.0.1.example.invalid", 421},
		{"form on another site", one, "do=ignore", "Sec-Fetch-Site: cross-site", 403},
		{"form on another port", one, "do=ignore", "Sec-Fetch-Site: same-site", 403},
		{"form on another port, old browser", one, "do=ignore", "Origin: http://127.0.0.1:3000", 403},
		{"long form", one, "do=ignore&reply=" + strings.Repeat("x", mostBytes), "Accept: */*", 413},
		{"API", "/api/inbox", "", bearer, 200},
		{"API by cookie", "/api/inbox", "", "Accept: */*", 401},
		{"API by the cookie's value", "/api/inbox", "", "Authorization: Bearer " + s.gate.cookie, 401},
		{"API, deciding", "/api/cards/1-a", "do=ignore", bearer, 405},
		{"unknown card", "/api/cards/9-a", "", bearer, 404},
		{"unknown page", s.gate.base + "/nothing", "", "Accept: */*", 404},
		{"outside static", "/static/../templates/layout.html", "", "Cookie: ", 400},
	} {
		w := visit(s, c.path, c.form, c.header)
		body := w.Body.String()
		if w.Code != c.want || strings.Contains(body, "Private") != (c.want == 200) || strings.Contains(body, "<b>Private") || strings.Contains(body, string(s.gate.token)) {
			t.Errorf("%s: %d, want %d\n%.300s", c.name, w.Code, c.want, body)
		}
		if c.want == 401 && strings.Contains(body+fmt.Sprint(w.Header()), s.gate.base) {
			t.Errorf("%s: the answer names the base", c.name)
		}
		if !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: no content policy", c.name)
		}
	}
	if d, _ := s.Machine().Inbox().Get("1-a"); d.Stage != job.Undecided {
		t.Errorf("the card is %s", d.Stage)
	}
}

func TestLogin(t *testing.T) {
	s := siteWithCards(t, 0)
	g, now := s.gate, time.Now()
	for name, ticket := range map[string]string{
		"empty": "", "the token": string(g.token), "another installation's": token("other").ticket(ownHost, now),
		"another server's": g.token.ticket("127.0.0.1:1", now), "from before the start": g.token.ticket(ownHost, now.Add(-time.Hour)),
	} {
		if w := visit(s, "/login?ticket="+ticket, ""); w.Code != 401 || len(w.Header()["Set-Cookie"]) > 0 {
			t.Errorf("%s: %d", name, w.Code)
		}
	}
	ticket := g.token.ticket(ownHost, now)
	if g.redeem(ticket, ownHost, now.Add(ticketLife+time.Second)) {
		t.Error("a ticket never expires")
	}
	cookie, err := http.ParseSetCookie(visit(s, "/login?ticket="+ticket, "").Header().Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly {
		t.Fatal(cookie, err)
	}
	if w := visit(s, "/login?ticket="+ticket, ""); w.Code != 401 {
		t.Errorf("a ticket's second use: %d", w.Code)
	}
	jar, _ := cookiejar.New(nil)
	jar.SetCookies(&url.URL{Scheme: "http", Host: ownHost, Path: "/login"}, []*http.Cookie{cookie})
	if sent := jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1:3000", Path: "/"}); len(sent) > 0 {
		t.Errorf("another port gets %v", sent)
	}
}

func TestTokenFile(t *testing.T) {
	s := siteWithCards(t, 0)
	path := TokenFile(s.Machine().State)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	if again, err := New(s.Backend); err != nil || again.gate.cookie != s.gate.cookie {
		t.Errorf("a restart logs the browser out: %v", err)
	}
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := New(s.Backend); err == nil {
		t.Error("an empty token was taken")
	}
}
