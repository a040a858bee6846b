// Package serve keeps beats coming: on the schedule, on request and on webhooks.
// Each beat is a process of its own, the same as cron would start.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"hb/cmd/hb/internal/schedule"
	"hb/heartbeat/machine"
	"hb/internal/state"
)

// Timers stand still while a laptop sleeps, so the server looks at the clock instead.
const (
	glance      = 250 * time.Millisecond
	rereadAfter = 3 * time.Second
)

// Server serves one config.
type Server struct {
	// Connect gives a runner its GitHub client, for the page.
	Connect func(*machine.Machine) error
	// Attended says that the log goes to a terminal, so it may hold an address that logs in.
	Attended bool
	// Diagnostics gets the lines of the diagnostic log that the beats show, one line in each write.
	Diagnostics io.Writer

	load    func(context.Context) (*machine.Machine, error)
	command []string
	events  zerolog.Logger
	wakes   chan string
	machine atomic.Pointer[machine.Machine]

	// The rest belongs to Run.
	settings
	beats
	hook       *hook
	page       page
	registered *schedule.Registration
}

// New returns a server that reads its config with load, runs command, which is
// `hb beat --json`, for each beat, and logs its events to an EventLog.
func New(load func(context.Context) (*machine.Machine, error), command []string, events zerolog.Logger) *Server {
	return &Server{Diagnostics: io.Discard, load: load, command: command, events: events, wakes: make(chan string, 1), beats: beats{ended: make(chan ending)}}
}

// BeatNow asks for a beat, which starts as soon as a slot is free. Requests that
// wait together become one. It never blocks, and any goroutine may call it.
func (s *Server) BeatNow(why string) {
	select {
	case s.wakes <- why:
	default:
	}
}

// Machine is the last config that loaded, or nil until Run has begun. It is shared, so change only a copy.
func (s *Server) Machine() *machine.Machine { return s.machine.Load() }

// Run serves until ctx ends. It then has the running beats save and report their work, and waits for them.
func (s *Server) Run(ctx context.Context) error {
	m, err := s.load(ctx)
	if err != nil {
		return err
	}
	s.registered, err = schedule.Register(m.State, m.Config.Repos[0].Repo, m.Config.Schedule)
	if errors.Is(err, state.ErrLocked) {
		return fmt.Errorf("hb serve is already running for %s; stop that one, or wake it with `hb serve now`", m.Config.Repos[0].Repo)
	}
	if err != nil {
		return err
	}
	defer s.registered.Close()
	defer func() { s.hook.close() }()
	defer s.page.close()
	if err := s.apply(ctx, m); err != nil {
		return err
	}
	s.log(Serving, "%s", s.summary())
	s.want("start")

	clock := time.NewTicker(glance)
	defer clock.Stop()
	for ctx.Err() == nil {
		s.tend(ctx)
		select {
		case <-ctx.Done():
		case <-clock.C:
		case why := <-s.wakes:
			s.want(why)
		case e := <-s.ended:
			s.settle(e, time.Now())
		}
	}
	if s.running > 0 {
		s.log(Stopping, "the running beats save and report their work first")
	}
	for s.running > 0 {
		s.settle(<-s.ended, time.Now())
	}
	s.log(Stopped, "no beat is running")
	return nil
}

// tend does what is due.
func (s *Server) tend(ctx context.Context) {
	if os.Remove(wakeFile(s.Machine())) == nil {
		s.want("hb serve now")
	}
	if now := time.Now().Round(0); !now.Before(s.next) {
		s.next = s.schedule.Next(now)
		s.registered.Tick()
		s.want("schedule")
	}
	s.wantIfDue(time.Now())
	s.watchJobs()
	if time.Since(s.read) >= rereadAfter || s.mayStart() {
		s.reread(ctx)
	}
	if s.mayStart() && ctx.Err() == nil {
		s.start(ctx)
	}
}

// wakeFile exists while a request from another process waits.
func wakeFile(m *machine.Machine) string { return m.State.Queue(m.Config.Repos[0].Repo, "serve.wake") }

// Wake is BeatNow for the server in another process.
func Wake(m *machine.Machine) error {
	if !schedule.FolderOf(m.State, m.Config.Repos[0].Repo).Served() {
		return fmt.Errorf("hb serve is not running for %s; start it, or run `hb beat`", m.Config.Repos[0].Repo)
	}
	return state.WriteFile(wakeFile(m), nil)
}
