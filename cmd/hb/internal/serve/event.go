package serve

import (
	"fmt"
	"time"

	"hb/heartbeat/journal"
	"hb/internal/job"
)

// Kind sorts events. A beat's report has its state as its kind.
type Kind string

// The server's own kinds.
const (
	Serving  Kind = "serving"
	Reloaded Kind = "config"
	Webhook  Kind = "webhook"
	Page     Kind = "page"
	Beat     Kind = "beat"
	Working  Kind = "working"
	Failed   Kind = "error"
	Stopping Kind = "stopping"
	Stopped  Kind = "stopped"
)

// Event is one line of the server's log.
type Event struct {
	Time time.Time      `json:"time"`
	Kind Kind           `json:"event"`
	Text string         `json:"text"`
	Job  *journal.Entry `json:"job,omitempty"`
}

func (s *Server) log(kind Kind, format string, args ...any) {
	s.emit(Event{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

func (s *Server) emit(e Event) {
	s.outMu.Lock()
	defer s.outMu.Unlock()
	e.Time, e.Text = time.Now().Truncate(time.Second), job.OneLine(e.Text)
	s.out(e)
}
