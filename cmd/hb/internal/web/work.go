package web

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"hb/cmd/hb/internal/schedule"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
	"hb/heartbeat/status"
	"hb/internal/job"
)

const (
	mostLines  = 50 // of each part of the queue
	mostRecent = 5
)

// workPage is hb status and hb sessions.
type workPage struct {
	status.Standings
	Schedule *schedule.Pulse `json:"schedule"`
	Sessions []liveSession   `json:"sessions"` // on this machine, and not ended
	Recent   []journal.Entry `json:"recent"`
	Ready    readyIssues     `json:"ready"`
	Board    freshness       `json:"board"`
	Outdated bool            `json:"outdated"` // a job has ended since the board was read
	Problem  string          `json:"problem,omitempty"`
}

type boardReading struct {
	overview status.Overview
	ready    readyIssues
}

type liveSession struct {
	status.Session
	Stopping bool `json:"stopping"`
}

type sessionPage struct {
	liveSession
	journal.Excerpt
	Before int `json:"-"`
}

// part is a section of the queue.
type part struct {
	Name, Tone string
	Count      int
	Lines      []status.Line
	More       bool
}

// Paused reports whether a person has paused hb.
func (p workPage) Paused() bool {
	_, found := pause.Find(p.Pauses, pause.Operator)
	return found
}

// Parts are those that have items.
func (p workPage) Parts() (parts []part) {
	add := func(name, tone string, lines []status.Line, more bool) {
		if len(lines) > 0 {
			parts = append(parts, part{name, tone, len(lines), lines[:min(len(lines), mostLines)], more || len(lines) > mostLines})
		}
	}
	add("Also running", "blue", slices.DeleteFunc(slices.Clone(p.Running), func(l status.Line) bool {
		return slices.ContainsFunc(p.Sessions, func(s liveSession) bool { return s.Repo == l.Repo && s.Issue == l.Issue })
	}), false)
	add("Blocked", "red", p.Blocked, false)
	add("Queued", "green", p.Queued, p.MoreQueued)
	add("Waiting", "yellow", p.Waiting, false)
	return parts
}

func (s *Site) workPages(index *journal.Index) {
	board := newReading(s, "work", func(ctx context.Context, m *machine.Machine) (boardReading, bool, error) {
		o, err := status.ReadOverview(ctx, m)
		return boardReading{o, readyAmong(ctx, m, o.Items)}, err == nil, err
	})
	show(s, page[workPage]{path: "/work", template: "work", tab: "Work", load: func(req *http.Request) (workPage, error) {
		return loadWork(req, s.Machine(), index, board), nil
	}})

	find := func(req *http.Request) (liveSession, error) {
		m := s.Machine()
		session, err := status.IndexedSession(m, index, req.PathValue("run"))
		if errors.Is(err, status.ErrNoSession) {
			err = fmt.Errorf("%w; History lists this machine's sessions", errNotFound)
		}
		return liveSession{session, err == nil && status.AskedToStop(m, session)}, err
	}
	show(s, page[sessionPage]{path: "/sessions/{run}", template: "session", tab: "Work", load: func(req *http.Request) (p sessionPage, err error) {
		p.Before, err = number("before", req.FormValue("before"), 0, 0, math.MaxInt32)
		if err != nil {
			return p, err
		}
		p.liveSession, err = find(req)
		if err != nil {
			return p, err
		}
		p.Excerpt, err = journal.ReadExcerpt(s.Machine().State.Transcript(p.Run), int64(p.Before))
		return p, err
	}})
	s.act("/sessions/{run}/stop", func(req *http.Request) (next, said string, err error) {
		session, err := find(req)
		if err != nil {
			return "work", "", err
		}
		next = "sessions/" + url.PathEscape(session.Run)
		if session.State == status.Ended {
			return next, "", errors.New("the session had already ended")
		}
		err = status.AskToStop(s.Machine(), session.Session)
		if err == nil && session.State == status.Orphaned {
			s.BeatNow("a session is to be stopped")
		}
		return next, "hb stops the session, then saves and reports its work.", err
	})
}

// loadWork shows what it can, whatever is damaged.
func loadWork(req *http.Request, m *machine.Machine, index *journal.Index, board *reading[boardReading]) workPage {
	sessions, _ := status.Sessions(m, 0) // the other two meet the same errors
	latest, logErr := status.Latest(m, index, mostLines)
	life := readingLife
	if len(latest) > 0 { // a job changes the board
		life = min(life, time.Since(latest[0].Time).Abs())
	}
	read, fresh := board.get(req, life)
	o := read.overview
	p := workPage{Sessions: []liveSession{}, Recent: latest[:min(len(latest), mostRecent)], Ready: append(readyIssues{}, read.ready...), Board: fresh}
	for _, session := range sessions {
		p.Sessions = append(p.Sessions, liveSession{session, status.AskedToStop(m, session)})
	}
	// Where an item stood before its last job says nothing now.
	since := slices.DeleteFunc(slices.Clone(latest), func(e journal.Entry) bool { return e.Time.Before(fresh.Read.Truncate(time.Second)) })
	o.Items = slices.DeleteFunc(slices.Clone(o.Items), func(l status.Line) bool {
		return (l.Standing == job.Runnable || l.Standing == job.Running) && slices.ContainsFunc(since, func(e journal.Entry) bool { return e.Repo == l.Repo && e.Issue == l.Issue })
	})
	p.Outdated = len(since) > 0 && !fresh.Read.IsZero()
	var standingsErr, pulseErr error
	p.Standings, standingsErr = status.StandingsOn(m, o, time.Now())
	p.Schedule, pulseErr = schedule.PulseOf(m)
	if err := errors.Join(standingsErr, pulseErr, logErr); err != nil {
		p.Problem = err.Error()
	}
	return p
}
