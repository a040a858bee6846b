package diagnostic

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/state"
)

const (
	mostHeld     = 1 << 20 // bytes of events
	largestEvent = mostHeld / 8
	mostKept     = 10 // files
)

// KeptNotice begins the line in which a failed beat names its log.
const KeptNotice = "The diagnostic log is in "

// tail is the latest events. It drops them whole, since a secret that is cut in two would not be recognized.
type tail struct {
	events  [][]byte
	size    int
	dropped int
}

func (t *tail) add(event []byte) {
	if len(event) > largestEvent {
		t.dropped++
		return
	}
	t.events = append(t.events, event)
	t.size += len(event)
	for t.size > mostHeld {
		t.size -= len(t.events[0])
		t.events = t.events[1:]
		t.dropped++
	}
}

// IsHeld reports whether Hold has been called.
func (l *Log) IsHeld() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held != nil
}

// Keep writes what has been held to a new file that only the user can read,
// and removes all but the newest files. Hold must have been called.
func (l *Log) Keep(dir state.Dir) (path string, err error) {
	l.mu.Lock()
	held, more := *l.held, l.more // events are only appended, so the copy stays as it is
	l.mu.Unlock()

	hideEnviron()
	var text bytes.Buffer
	if held.dropped > 0 {
		fmt.Fprintf(&text, "(%s left out, to bound the size)\n", job.Plural(held.dropped, "line"))
	}
	format := newFormatter(more)
	for _, event := range held.events {
		text.WriteString(format.line(event))
	}

	folder := filepath.Join(string(dir), "logs")
	removeOldest(folder, mostKept-1)
	path = filepath.Join(folder, fmt.Sprintf("beat-%s-%d.log", time.Now().UTC().Format("20060102T150405.000Z"), os.Getpid()))
	return path, state.WriteFile(path, text.Bytes())
}

// removeOldest ignores failures: the folder may not exist yet, and the next failed beat tries again.
func removeOldest(folder string, leave int) {
	files, _ := os.ReadDir(folder) // sorted by name, and so by time
	files = slices.DeleteFunc(files, func(f os.DirEntry) bool {
		return !strings.HasPrefix(f.Name(), "beat-") || !strings.HasSuffix(f.Name(), ".log")
	})
	for _, f := range files[:max(len(files)-leave, 0)] {
		_ = os.Remove(filepath.Join(folder, f.Name()))
	}
}
