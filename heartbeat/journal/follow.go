package journal

import (
	"context"
	"time"

	"hb/internal/job"
	"hb/internal/retry"
	"hb/internal/state"
)

// Follow shows each event of the transcript at path, and those that are added
// while live holds. It passes over damaged lines, and a missing file has no events.
func Follow(ctx context.Context, path string, live func() bool, show func(job.Event) error) error {
	for offset := int64(0); ; {
		more := live() // asked first, so that the last reading misses nothing
		var err error
		offset, err = state.Lines[job.Event](path).From(offset, func(e job.Event, _ int64) error { return show(e) })
		if err != nil || !more {
			return err
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}
