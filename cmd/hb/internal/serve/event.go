package serve

import (
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"

	"hb/heartbeat/journal"
	"hb/internal/job"
	"hb/internal/redact"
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

// EventLog returns the logger for a server's events. It writes one line for each to w:
// a JSON object, or else the time, the kind and the text in columns.
func EventLog(w io.Writer, json bool) zerolog.Logger {
	if !json {
		w = zerolog.ConsoleWriter{
			Out:           w,
			NoColor:       true,
			TimeFormat:    time.DateTime,
			PartsOrder:    []string{zerolog.TimestampFieldName, "event", "text"},
			FieldsExclude: []string{"event", "text", "job"},
			FormatPartValueByName: func(value any, name string) string {
				if name == "event" {
					return fmt.Sprintf("%-8s", value)
				}
				return redact.Plain(fmt.Sprint(value))
			},
		}
	}
	return zerolog.New(zerolog.SyncWriter(w))
}

func (s *Server) log(kind Kind, format string, args ...any) {
	s.emit(kind, fmt.Sprintf(format, args...), nil)
}

// emit logs an event. Only the report of a job has an entry.
func (s *Server) emit(kind Kind, text string, entry *journal.Entry) {
	event := s.events.Log().Timestamp().Str("event", string(kind)).Str("text", job.OneLine(text))
	if entry != nil {
		event.Interface("job", entry)
	}
	event.Send()
}
