package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hb/cmd/hb/internal/serve"
	"hb/heartbeat/journal"
	"hb/internal/job"
)

// visitor is logged in to the page.
type visitor struct {
	http.Client
	base, api, token string
}

// cmdVisit prints the status and the body of a request to the running hb serve:
//
//	visit page|poll|api PATH [PATTERN]  as a browser, an open page or an app; again until the body matches, whose group becomes $FOUND
//	visit form PATH [NAME=VALUE...]     send a form, and follow its redirect
//	visit past N                        make no request, but add N made-up jobs of the last 30 days to the log
func cmdVisit(ts *testscript.TestScript, _ bool, args []string) {
	s, verb, path := ts.Value(scriptKey{}).(*script), args[0], args[1]
	if verb == "past" {
		n, err := strconv.Atoi(path)
		ts.Check(err)
		ts.Check(addPast(filepath.Join(ts.Getenv("HB_STATE_DIR"), "heartbeat-log.jsonl"), n))
		return
	}
	if s.visitor == nil {
		s.visitor = logIn(ts)
	}
	method, address, header, form, pattern := http.MethodGet, s.visitor.base+path, http.Header{}, url.Values{}, strings.Join(args[2:], "")
	switch verb {
	case "poll":
		header.Set("X-Refresh", "1")
	case "api":
		address = s.visitor.api + "/" + path
		header.Set("Authorization", "Bearer "+s.visitor.token)
	case "form":
		method, pattern = http.MethodPost, ""
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		for _, pair := range args[2:] {
			name, value, _ := strings.Cut(pair, "=")
			form.Set(name, value)
		}
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		req, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
		ts.Check(err)
		req.Header = header.Clone()
		resp, err := s.visitor.Do(req)
		ts.Check(err)
		body, err := io.ReadAll(resp.Body)
		ts.Check(err)
		ts.Check(resp.Body.Close())
		if m := regexp.MustCompile(pattern).FindSubmatch(body); m != nil {
			ts.Setenv("FOUND", string(m[len(m)-1]))
			fmt.Fprintf(ts.Stdout(), "%d\n%s", resp.StatusCode, body)
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %s:\n%s", path, pattern, body)
		}
	}
}

func logIn(ts *testscript.TestScript) *visitor {
	ts.Check(ts.Exec("hb", "serve", "page", "--json"))
	var doors serve.Doors
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &doors))
	v := &visitor{api: doors.API, token: strings.TrimSpace(ts.ReadFile(doors.TokenFile))}
	v.Jar, _ = cookiejar.New(nil)
	resp, err := v.Get(doors.Login)
	ts.Check(err)
	ts.Check(resp.Body.Close())
	v.base = resp.Request.URL.JoinPath("..").String() + "/"
	return v
}

// addPast appends jobs to a log. Every 25th has no known cost.
func addPast(log string, n int) error {
	var lines bytes.Buffer
	personas := []string{"backend", "frontend", "backend", "ceo", "orchestrator", "frontend", "backend"}
	outcomes := []job.Outcome{job.Done, job.Progress, job.Done, job.Blocked, job.Done, job.Failed, job.Done, job.Route, job.Done}
	titles := []string{"Round tax once for each order", "Show the delivery date in the cart", "Retry a declined card with the saved address"}
	for i := range n {
		age, usd := 1-float64(i+1)/float64(n), float64(i*i%17+1)/4
		e := journal.Entry{
			Time: time.Now().Add(-time.Duration(age * (1 + age) / 2 * 28 * 24 * float64(time.Hour))), Run: fmt.Sprint("past-", i), Source: journal.Source(job.BoardJob), Repo: "acme/shop", Issue: 100 + i,
			Title: titles[i%len(titles)], Persona: personas[i%len(personas)], Harness: "claude", Outcome: outcomes[i%len(outcomes)], Seconds: 60 + i*37%900,
		}
		if i%25 != 0 {
			e.USD = &usd
		}
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		return err
	}
	old, _ := os.ReadFile(log)
	return os.WriteFile(log, append(old, lines.Bytes()...), 0o600)
}
