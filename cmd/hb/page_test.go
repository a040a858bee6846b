package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hb/heartbeat/journal"
	"hb/heartbeat/outbox"
	"hb/internal/job"
	"hb/internal/sim/hub"
	"hb/internal/state"
)

// BenchmarkEveryPage asks the real hb serve, which has 1,000 cards and 100,000 log lines from the last month.
func BenchmarkEveryPage(b *testing.B) {
	check := func(_ any, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	dir := b.TempDir()
	w, err := newWorld(dir, "repo: acme/shop\nfields: {Status: [Todo, In Progress, In Review, Done]}\n")
	check(nil, err)
	defer func() { check(nil, w.close()) }()
	check(nil, w.configure("schedule: '@yearly'\n"))
	env, err := bareEnv(dir)
	check(nil, err)
	hb := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(binDir, "hb"), args...)
		cmd.Dir, cmd.Env = filepath.Join(dir, "repo"), slices.Concat(env, w.env)
		return cmd
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(nil, err)
	serve := hb("serve")
	serve.Stdout = log
	check(nil, serve.Start())
	defer func() {
		check(nil, serve.Process.Signal(syscall.SIGTERM))
		check(nil, serve.Wait())
	}()
	check(awaitMatch(log.Name(), " idle "))
	check(nil, fillState(state.Dir(filepath.Join(dir, "state")), job.ParseRepo(hub.Host, "acme/shop")))

	login, err := hb("serve", "page").Output()
	check(nil, err)
	jar, _ := cookiejar.New(nil)
	get := func(address string) string {
		resp, err := (&http.Client{Jar: jar}).Get(address)
		check(nil, err)
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK || !bytes.Contains(text, fmt.Appendf(nil, "<title>(%d) ", sized(1000))) {
			b.Fatalf("%s: %s, %v\n%.500s", address, resp.Status, err, text)
		}
		return resp.Request.URL.String()
	}
	base := strings.TrimSuffix(get(strings.TrimSpace(string(login))), "inbox")
	for _, link := range []string{"inbox", "inbox?page=40", "cards/2-a", "work", "sessions/run-0", "history", "history?days=90&page=4000", "pulls", "settings", "settings?section=all"} {
		b.Run(link, func(b *testing.B) {
			began := time.Now()
			get(base + link)
			first := time.Since(began)
			medians(b, func() figures {
				began := time.Now()
				get(base + link)
				return figures{"wall-ms": ms(time.Since(began)), "first-ms": ms(first)}
			})
		})
	}
}

func fillState(dir state.Dir, repo job.Repo) error {
	prose := strings.Repeat("Opening `/checkout` with **nothing** in the cart fails. ", 10)
	var lines bytes.Buffer
	n := sized(100_000)
	for i := range n {
		e := journal.Entry{
			Time: time.Now().Add(29 * 24 * time.Hour / time.Duration(n) * time.Duration(i-n)), Run: fmt.Sprint("run-", i), Repo: repo.String(), Issue: i%500 + 1,
			Title: "Checkout fails", Persona: []string{"backend", "frontend"}[i%2], Harness: "claude", Outcome: job.Done, Summary: prose[:100], Seconds: 60,
		}
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	transcript := journal.NewTranscript(dir.Transcript("run-0"), nil, func(job.Event) {})
	defer transcript.Close()
	for range sized(5000) {
		transcript.Say(prose)
	}
	for n := 1; n <= sized(1000); n++ {
		d := job.Draft{
			ID: fmt.Sprint(n, "-a"), Created: time.Now(), Stage: job.Undecided, Ref: job.Ref{Repo: repo, Number: n}, Title: "Checkout fails",
			Action: job.Comment, Actions: []job.Action{job.Comment, job.Close}, Latest: prose, Reason: prose, Reply: prose, Translation: prose,
		}
		for range n % 3 * 5 {
			d.Points = append(d.Points, job.Finding{Point: job.Point{Severity: "major", File: "cart.js", Line: 3, Comment: prose}, Code: strings.Repeat("sum(cart);\n", 7), FirstLine: 1})
		}
		if err := outbox.Inbox(dir.Queue(repo, "inbox")).Save(d); err != nil {
			return err
		}
	}
	return state.WriteFile(dir.Log(), lines.Bytes())
}
