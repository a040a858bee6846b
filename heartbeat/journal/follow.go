package journal

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"hb/heartbeat/job"
	"hb/internal/retry"
)

// Follow shows each event of the transcript at path, and those that are added
// while live holds. It passes over damaged lines, and a missing file has no events.
func Follow(ctx context.Context, path string, live func() bool, show func(job.Event) error) error {
	for offset := int64(0); ; {
		more := live() // asked first, so that the last reading misses nothing
		n, err := readEvents(path, offset, show)
		if offset += n; err != nil || !more {
			return err
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// readEvents shows the whole lines from offset on, and returns their length.
func readEvents(path string, offset int64, show func(job.Event) error) (n int64, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer f.Close() //nolint:errcheck // only read
	_, err = f.Seek(offset, io.SeekStart)
	for lines := bufio.NewReader(f); err == nil; {
		var line []byte
		if line, err = lines.ReadBytes('\n'); errors.Is(err, io.EOF) {
			return n, nil
		}
		var e job.Event
		if n += int64(len(line)); err == nil && json.Unmarshal(line, &e) == nil {
			err = show(e)
		}
	}
	return n, err
}
