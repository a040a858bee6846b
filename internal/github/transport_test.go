package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"hb/internal/retry"
)

func TestWhatIsRepeated(t *testing.T) {
	var (
		written    = answer{status: 200, body: `{"data": {}}`}
		badGateway = answer{status: 502}
		shortLimit = answer{429, "", map[string]string{"Retry-After": "0"}}
		longLimit  = answer{429, "", map[string]string{"Retry-After": "600"}}
		badToken   = answer{status: 401}
	)
	for _, c := range []struct {
		name      string
		send      func(context.Context, *Client) error
		renewable bool
		answers   []answer
		requests  int
		want      Kind
	}{
		{"a read, until it is answered", readViewer, false, []answer{badGateway, {}, fine}, 3, 0},
		{"a read, but not for ever", readViewer, false, []answer{badGateway}, retry.Tries, Unanswered},
		{"a REST read", readREST, false, []answer{badGateway, fine}, 2, 0},
		{"not a write that may have been applied", writeComment, false, []answer{badGateway, written}, 1, Unanswered},
		{"not a write whose reply was lost", writeComment, false, []answer{{}, written}, 1, Unanswered},
		{"a write after a short limit", writeComment, false, []answer{shortLimit, written}, 2, 0},
		{"nothing under a long limit", readViewer, false, []answer{longLimit, fine}, 1, RateLimited},
		{"not a refusal", readREST, false, []answer{{status: 403}, fine}, 1, Refused},
		{"not with a user's bad token", readViewer, false, []answer{badToken, fine}, 1, BadToken},
		{"a write with a renewed token", writeComment, true, []answer{badToken, written}, 2, 0},
		{"with one renewal at most", readViewer, true, []answer{badToken}, 2, BadToken},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, c.answers...)
			client := s.client()
			if c.renewable {
				client.transport.refused = func(context.Context, string) {}
			}
			err := c.send(t.Context(), client)
			_, bodies := s.received()
			if len(bodies) != c.requests || (err != nil || c.want != 0) && !Is(err, c.want) {
				t.Errorf("%d requests gave %v; want %d and %q", len(bodies), err, c.requests, kindNames[c.want])
			}
			if len(slices.Compact(bodies)) != 1 {
				t.Errorf("the bodies differ: %q", bodies)
			}
		})
	}
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, stopped)
	defer cancel()
	c := serve(t, answer{429, "", map[string]string{"Retry-After": "60"}}).client()
	began := time.Now()
	if err := readViewer(ctx, c); !errors.Is(err, stopped) || time.Since(began) > 30*time.Second {
		t.Errorf("got %v after %v", err, time.Since(began))
	}
}

func TestTheTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	blobs := serve(t, fine)
	api := serve(t, answer{302, "", map[string]string{"Location": "/moved"}}, answer{302, "", map[string]string{"Location": blobs.URL}})
	if err := readREST(t.Context(), api.client()); err != nil {
		t.Fatal(err)
	}
	home, _ := api.received()
	away, _ := blobs.received()
	if !slices.Equal(home, []string{"Bearer " + testToken, "Bearer " + testToken}) || !slices.Equal(away, []string{""}) {
		t.Errorf("the API got %q, and the other host %q", home, away)
	}
}

func TestTheQuotaIsThatOfGraphQL(t *testing.T) {
	c := serve(t, answer{200, fine.body, quotaHeader("4990", "2000000000")}, answer{200, "{}", quotaHeader("7", "1")}, fine).client()
	err := errors.Join(readViewer(t.Context(), c), readREST(t.Context(), c), readViewer(t.Context(), c))
	if want := (Quota{5000, 4990, time.Unix(2000000000, 0)}); err != nil || c.Quota() != want {
		t.Errorf("got %v and %v, want %v", c.Quota(), err, want)
	}
}

func TestTheClockFollowsGitHub(t *testing.T) {
	date := func(skew time.Duration) string { return time.Now().Add(skew).UTC().Format(http.TimeFormat) }
	for _, c := range []struct {
		name   string
		status int
		date   string
		want   time.Duration
	}{
		{"ahead", 200, date(time.Hour), time.Hour},
		{"behind", 200, date(-time.Hour), -time.Hour},
		{"in a refusal", 401, date(time.Hour), time.Hour},
		{"unreadable", 200, "soon", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := serve(t, answer{c.status, fine.body, map[string]string{"Date": c.date}}).client()
			_ = readViewer(t.Context(), client)
			if got := time.Until(client.Now()); (got - c.want).Abs() > time.Minute {
				t.Errorf("the clock is off by %v, want %v", got, c.want)
			}
		})
	}
}

func TestTheClockIgnoresRounding(t *testing.T) {
	var c clock
	c.set(time.Now().Add(time.Hour))
	skew := c.skew.Load()
	c.set(time.Now().Add(time.Hour - 900*time.Millisecond))
	if c.skew.Load() != skew {
		t.Error("time ran backwards")
	}
}
