package codex

import (
	"testing"
	"time"
)

func TestCodexRetryAt(t *testing.T) {
	zone := time.FixedZone("", 3600)
	now := time.Date(2027, 1, 2, 17, 0, 0, 0, zone)
	for message, want := range map[string]time.Time{
		"Upgrade or try again at 6:55 PM.":     time.Date(2027, 1, 2, 18, 56, 0, 0, zone),
		"Try again at Jan 23rd, 2027 1:05 AM.": time.Date(2027, 1, 23, 1, 6, 0, 0, zone),
		"Try again at 99:99 PM.":               {},
		"Try again later.":                     {},
	} {
		if got := retryAt(message, now); !got.Equal(want) {
			t.Errorf("%q: got %v, want %v", message, got, want)
		}
	}
}
