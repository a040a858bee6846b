package web

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
)

// readingLife is how long a reading of GitHub serves visitors.
const readingLife = 5 * time.Minute

// freshness says how far a reading can be relied on.
type freshness struct {
	Read    time.Time `json:"read_at,omitzero"` // zero until GitHub has answered
	Loading bool      `json:"refreshing"`
	Error   string    `json:"error,omitempty"` // of the last attempt
}

// reading keeps something from GitHub, so that no request waits for it.
type reading[T any] struct {
	site *Site
	// fetch may return a usable value with an error. Otherwise the old one stays.
	fetch func(context.Context, *machine.Machine) (value T, usable bool, err error)

	mu    sync.Mutex
	value T
	tried time.Time
	freshness
}

// newReading also registers the Refresh button of the page at link.
func newReading[T any](s *Site, link string, fetch func(context.Context, *machine.Machine) (T, bool, error)) *reading[T] {
	r := &reading[T]{site: s, fetch: fetch}
	s.act("/"+link+"/refresh", func(*http.Request) (next, said string, err error) {
		r.renew(0)
		return link, "", nil
	})
	return r
}

// get returns what there is. A page that only keeps itself fresh starts no new reading.
func (r *reading[T]) get(req *http.Request, life time.Duration) (T, freshness) {
	if req.Header.Get("X-Refresh") == "" {
		r.renew(life)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.value, r.freshness
}

// renew reads in the background, unless the last attempt, good or bad, is younger than life.
func (r *reading[T]) renew(life time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	began := time.Now().Round(0) // by the wall clock, which runs on while a laptop sleeps
	if r.Loading || began.Sub(r.tried).Abs() < life {
		return
	}
	r.Loading, r.tried = true, began
	go func() {
		value, usable, err := r.read()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Loading, r.Error = false, ""
		if err != nil {
			r.Error = err.Error()
		}
		if usable {
			r.value, r.Read = value, began
		}
	}()
}

func (r *reading[T]) read() (value T, usable bool, err error) {
	pauses, _ := r.site.Machine().Pauses().Active() // the Work page reports a damaged file
	if p, limited := pause.Find(pauses, pause.GitHub); limited {
		return value, false, errors.New(p.String())
	}
	runner, err := r.site.online()
	if err != nil {
		return value, false, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	return r.fetch(ctx, runner)
}
