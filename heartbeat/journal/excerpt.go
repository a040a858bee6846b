package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hb/internal/job"
)

// The bounds on an excerpt.
const (
	excerptBytes  = 256 << 10
	excerptEvents = 200
	eventBytes    = 8 << 10
)

// Excerpt is a bounded part of a transcript.
type Excerpt struct {
	Events  []Placed `json:"events"`
	Earlier int64    `json:"earlier"` // where the part before it ends, 0 if there is none
}

// Placed is an event, and where it is in its transcript.
type Placed struct {
	job.Event
	Offset  int64 `json:"offset"`
	Clipped bool  `json:"clipped,omitempty"`
}

// ReadExcerpt returns the last events before an offset, or of the whole transcript if that is 0.
// It passes over damaged lines and those longer than an excerpt, and a missing file has no events.
func ReadExcerpt(path string, before int64) (Excerpt, error) {
	x := Excerpt{Events: []Placed{}}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return x, nil
	}
	if err != nil {
		return x, err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return x, err
	}
	if before <= 0 || before > info.Size() {
		before = info.Size()
	}
	start := max(0, before-excerptBytes)
	data := make([]byte, before-start)
	if _, err := f.ReadAt(data, start); err != nil {
		return x, err
	}
	x.Earlier = start
	for _, line := range slices.Backward(bytes.SplitAfter(data, []byte{'\n'})) {
		before -= int64(len(line))
		e := Placed{Offset: before}
		if json.Unmarshal(line, &e.Event) != nil {
			continue
		}
		e.Clipped = len(e.Text) > eventBytes
		if e.Clipped {
			e.Text = strings.ToValidUTF8(e.Text[:eventBytes], "")
		}
		x.Events, x.Earlier = append(x.Events, e), before
		if len(x.Events) == excerptEvents {
			break
		}
	}
	slices.Reverse(x.Events)
	return x, nil
}
