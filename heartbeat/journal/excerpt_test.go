package journal

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"hb/internal/job"
)

func TestExcerptsAreBoundedAndMissNothing(t *testing.T) {
	const events = 700
	path := filepath.Join(t.TempDir(), "run.jsonl")
	transcript := NewTranscript(path, nil, func(job.Event) {})
	for i := range events {
		transcript.Say(strconv.Itoa(i) + " " + strings.Repeat("é", i/650*9000))
	}
	transcript.Close()
	next := events
	for before := int64(0); next > 0; {
		x, err := ReadExcerpt(path, before)
		next -= len(x.Events)
		if err != nil || len(x.Events) == 0 || len(x.Events) > excerptEvents || (x.Earlier == 0) != (next == 0) {
			t.Fatalf("before %d: %d events, earlier %d, %v", before, len(x.Events), x.Earlier, err)
		}
		for i, e := range x.Events {
			if !strings.HasPrefix(e.Text, strconv.Itoa(next+i)+" ") || len(e.Text) > eventBytes || e.Clipped != (next+i >= 650) {
				t.Fatalf("event %d is %.20q, of %d bytes", next+i, e.Text, len(e.Text))
			}
		}
		before = x.Earlier
	}
}
