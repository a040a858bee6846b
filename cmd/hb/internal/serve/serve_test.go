package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"hb/heartbeat"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/job"
)

func TestOnlySignedDeliveriesWake(t *testing.T) {
	// The example in GitHub's documentation.
	const secret, body, signature = "It's a Secret to Everybody", "Hello, World!", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	large := strings.Repeat("x", mostBytes+1)
	for _, c := range []struct {
		name, method, signature string
		body                    io.Reader
		status                  int
	}{
		{"signed", "POST", signature, strings.NewReader(body), http.StatusAccepted},
		{"altered", "POST", signature, strings.NewReader(body + " "), http.StatusUnauthorized},
		{"unsigned", "POST", "", strings.NewReader(body), http.StatusUnauthorized},
		{"not posted", "GET", signature, strings.NewReader(body), http.StatusMethodNotAllowed},
		{"large", "POST", sign([]byte(secret), []byte(large)), strings.NewReader(large), http.StatusRequestEntityTooLarge},
		{"large, of no stated length", "POST", sign([]byte(secret), []byte(large)), io.MultiReader(strings.NewReader(large)), http.StatusRequestEntityTooLarge},
	} {
		s := New(nil, nil, zerolog.Nop())
		s.machine.Store(&machine.Machine{Config: &config.Config{}})
		req, w := httptest.NewRequest(c.method, "/", c.body), httptest.NewRecorder()
		req.Header.Set("X-Hub-Signature-256", c.signature)
		newReceiver(secret, s, nil).ServeHTTP(w, req)
		if woke := len(s.wakes) == 1; w.Code != c.status || woke != (c.status == http.StatusAccepted) {
			t.Errorf("%s: status %d, woke %v; want status %d", c.name, w.Code, woke, c.status)
		}
	}
}

func TestAFloodIsPaced(t *testing.T) {
	var b beats
	started, begin := 0, time.Now()
	for now := begin; now.Sub(begin) < time.Hour; now = now.Add(glance) {
		if b.paced(now) {
			started++
			b.charge(now)
		}
	}
	if started < 720 || started > 720+burst {
		t.Errorf("%d idle beats in an hour, want 720 and a burst", started)
	}
}

func TestABusyBeatKeepsItsWakeUp(t *testing.T) {
	b := beats{running: 1}
	before := time.Now()
	b.settle(ending{last: &heartbeat.Report{State: heartbeat.Busy}}, before)
	if b.wanted == "" || b.paced(before) || !b.paced(time.Now().Add(pace)) {
		t.Errorf("want another try after %v, got %+v", pace, b)
	}
}

func TestAMergeIsFollowed(t *testing.T) {
	chore := func(o job.Outcome) []heartbeat.Report {
		return []heartbeat.Report{{State: heartbeat.Worked, Entry: &journal.Entry{Outcome: o}}}
	}
	idle, waiting := []heartbeat.Report{{State: heartbeat.Idle}}, []heartbeat.Report{{State: heartbeat.Idle, Soon: true}}
	const never = time.Minute
	for name, c := range map[string]struct {
		beats [][]heartbeat.Report
		next  time.Duration
	}{
		"landing":             {[][]heartbeat.Report{chore(job.Landing)}, 0},
		"merged":              {[][]heartbeat.Report{chore(job.Merged)}, 0},
		"updated":             {[][]heartbeat.Report{chore(job.Updated)}, 0},
		"another chore":       {[][]heartbeat.Report{chore(job.Noted)}, never},
		"waiting":             {[][]heartbeat.Report{waiting}, soon},
		"a chore in the wait": {[][]heartbeat.Report{waiting, chore(job.Noted)}, soon},
		"the wait has ended":  {[][]heartbeat.Report{waiting, idle}, never},
		"a failed beat":       {[][]heartbeat.Report{waiting, nil}, never},
	} {
		var b beats
		now := time.Now()
		for _, reports := range c.beats {
			var e ending
			for _, report := range reports {
				e.add(report)
			}
			b.settle(e, now)
		}
		var waited time.Duration
		for b.wanted == "" && waited < never {
			waited += glance
			b.wantIfDue(now.Add(waited))
		}
		if waited != c.next {
			t.Errorf("%s: the next beat comes after %v, want %v", name, waited, c.next)
		}
	}
}
