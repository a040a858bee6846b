// Package web is the page of hb serve: HTML for a browser, and the same data as JSON under /api/.
package web

import (
	"errors"
	"net/http"
	"sync/atomic"

	"hb/heartbeat/inbox"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/outbox"
	"hb/heartbeat/status"
)

// Backend is what the pages show and steer.
type Backend struct {
	// Machine returns the config in force, without GitHub. It is shared, so change only a copy.
	Machine func() *machine.Machine
	// Connect gives a runner its GitHub client.
	Connect func(*machine.Machine) error
	BeatNow func(why string)
}

// Site answers the page's requests.
type Site struct {
	Backend
	gate  *gate
	html  *http.ServeMux // below the gate's base
	api   *http.ServeMux // below /api
	tabs  []tab
	flash atomic.Pointer[flash] // for the next page; a site has one user
	cards outbox.Cache
}

// New returns the site, behind the token in the state directory.
func New(b Backend) (*Site, error) {
	token, err := loadToken(b.Machine().State)
	if err != nil {
		return nil, err
	}
	s := &Site{Backend: b, gate: newGate(token), html: http.NewServeMux(), api: http.NewServeMux()}
	show(s, page[struct{}]{path: "/", template: "problem", load: func(*http.Request) (struct{}, error) { return struct{}{}, errNotFound }})
	index := new(journal.Index)
	go status.Latest(s.Machine(), index, 0) //nolint:errcheck // only so that the first visitor finds it built
	// In the order of their tabs.
	s.inboxPages()
	s.workPages(index)
	s.historyPage(index)
	s.pullsPage()
	s.settingsPages()
	s.controls()
	s.act("/merge", s.merge)
	return s, nil
}

// online returns a runner that reaches GitHub.
func (s *Site) online() (*machine.Machine, error) {
	m := *s.Machine()
	cfg := *m.Config // connecting adds the repositories that Apps discover
	cfg.Repos = append(cfg.Repos[:0:0], cfg.Repos...)
	m.Config = &cfg
	return &m, s.Connect(&m)
}

var errNotFound = errors.New("there is nothing at this address")

// badInput is a request that the person can correct.
type badInput struct{ error }

func (b badInput) Unwrap() error { return b.error }

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, errNotFound), errors.Is(err, outbox.ErrNoCard):
		return http.StatusNotFound
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.As(err, new(badInput)):
		return http.StatusBadRequest
	case errors.As(err, new(inbox.Unsendable)):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
