package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// awaitMatch waits until a file matches, and returns the last group of the match.
func awaitMatch(path, pattern string) (string, error) {
	re := regexp.MustCompile(pattern)
	var text []byte
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		text, _ = os.ReadFile(path)
		if m := re.FindSubmatch(text); m != nil {
			return string(m[len(m)-1]), nil
		}
	}
	return "", fmt.Errorf("%s never matched %s:\n%s", path, pattern, text)
}

// deliver posts a signed webhook to the address that hb serve has logged.
func deliver(log, secret, event, body string) (status int, err error) {
	address, err := awaitMatch(log, `(?s).*listening on (http://127\.0\.0\.1:\d+)\n`)
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	req.Header.Set("X-GitHub-Event", event)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

// cmdServed works on the hb serve that logs to $WORK/log:
//
//	served logs PATTERN            wait for it
//	served hook SECRET EVENT BODY  deliver a webhook, and print the status
//	served quiet                   make it the quiet hours
func cmdServed(ts *testscript.TestScript, _ bool, args []string) {
	log := filepath.Join(ts.Getenv("WORK"), "log")
	switch args[0] {
	case "logs":
		_, err := awaitMatch(log, args[1])
		ts.Check(err)
	case "hook":
		status, err := deliver(log, args[1], args[2], args[3])
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), status)
	case "quiet":
		now := time.Now().UTC()
		ts.Setenv("HB_QUIET_HOURS", now.Add(-time.Hour).Format("15:04-")+now.Add(time.Hour).Format("15:04"))
	default:
		ts.Fatalf("unknown verb %q", args[0])
	}
}

// BenchmarkWebhook times a delivery until its agent runs. The first has no mirror yet.
func BenchmarkWebhook(b *testing.B) {
	check := func(_ any, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	dir := b.TempDir()
	w, err := newWorld(dir, "repo: acme/shop\nfields: {Status: [Backlog, Todo, In Progress, In Review, Done]}\nissues:\n"+
		strings.Repeat("  - {title: Work, labels: [backend], status: Backlog}\n", b.N))
	check(nil, err)
	defer func() { check(nil, w.close()) }()
	check(nil, w.configure("schedule: '@yearly'\nwebhook: {listen: 0}\nlimits: {day: {sessions: 10000}}\n"))
	check(nil, os.WriteFile(filepath.Join(dir, "agent.sh"), []byte(`printf x >> $OUT/began; echo '{"outcome": "done", "summary": "Fine."}'`), 0o644))
	log, err := os.Create(filepath.Join(dir, "log"))
	check(nil, err)
	env, err := bareEnv(dir)
	check(nil, err)
	serve := exec.Command(filepath.Join(binDir, "hb"), "serve")
	serve.Dir, serve.Stdout, serve.Stderr = filepath.Join(dir, "repo"), log, log
	serve.Env = append(append(env, w.env...), "HB_WEBHOOK_SECRET=sesame")
	check(nil, serve.Start())
	defer func() {
		check(nil, serve.Process.Signal(syscall.SIGTERM))
		check(nil, serve.Wait())
	}()

	var worst time.Duration
	b.ResetTimer()
	for i := range b.N {
		b.StopTimer()
		check(awaitMatch(log.Name(), fmt.Sprintf(`(?s)( idle .*){%d}`, i+1)))
		check(w.hub.Act("owner", "move", fmt.Sprint(i+1), "Todo"))
		b.StartTimer()
		sent := time.Now()
		check(deliver(log.Name(), "sesame", "issues", "{}"))
		check(awaitMatch(filepath.Join(dir, "out/began"), fmt.Sprintf("x{%d}", i+1)))
		worst = max(worst, time.Since(sent))
	}
	b.StopTimer()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms(b.Elapsed())/float64(b.N), "mean-ms")
	b.ReportMetric(ms(worst), "worst-ms")
}
