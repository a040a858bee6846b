package config

import (
	"testing"
	"time"
)

func TestQuietUntil(t *testing.T) {
	for _, c := range []struct{ name, hours, now, end string }{
		{"before", "22:00-07:00", "2026-01-10T21:59:59+01:00", ""},
		{"at the start", "22:00-07:00", "2026-01-10T22:00:00+01:00", "2026-01-11T07:00:00+01:00"},
		{"after midnight", "22:00 – 7:00", "2026-01-11T05:59:30Z", "2026-01-11T07:00:00+01:00"},
		{"at the end", "22:00-07:00", "2026-01-11T07:00:00+01:00", ""},
		{"by day", "09:00-17:30", "2026-07-01T12:00:00+02:00", "2026-07-01T17:30:00+02:00"},
		{"to midnight", "18:00-24:00", "2026-07-01T23:00:00+02:00", "2026-07-02T00:00:00+02:00"},
		{"a short night", "22:00-07:00", "2026-03-28T23:00:00+01:00", "2026-03-29T07:00:00+02:00"},
		{"a long night", "22:00-07:00", "2026-10-24T23:00:00+02:00", "2026-10-25T07:00:00+01:00"},
		{"a skipped end", "22:00-02:30", "2026-03-28T23:00:00+01:00", "2026-03-29T03:00:00+02:00"},
		{"a repeated end", "22:00-02:30", "2026-10-25T02:10:00+01:00", "2026-10-25T02:30:00+01:00"},
		{"off", "Off", "2026-01-10T00:00:00+01:00", ""},
	} {
		now, err := time.Parse(time.RFC3339, c.now)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if end, quiet := mustLoad(t, head+"quiet:\n  zone: Europe/Berlin\n  hours: "+c.hours).Quiet.Until(now); quiet {
			got = end.Format(time.RFC3339)
		}
		if got != c.end {
			t.Errorf("%s: quiet until %q, want %q", c.name, got, c.end)
		}
	}
}
