package journal

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"hb/internal/state"
)

// Index summarises a log for a process that asks again and again. Each
// question reads only the lines added since the last. The zero value is ready.
type Index struct {
	mu sync.Mutex
	summary
}

type summary struct {
	file   fs.FileInfo
	read   int64 // bytes, in whole lines
	sums   []Sum
	groups map[Group]int // into sums
	lines  []line
	runs   map[string]int // into lines
}

type line struct {
	at        int64
	size, sum int
}

// Selection is the part of a log that some groups make up.
type Selection struct {
	Sums    []Sum
	Entries []Entry // newest first
}

// Select sums the groups that match. Of their entries, it skips the newest few and returns at most that many.
func (x *Index) Select(l Log, match func(Group) bool, skip, most int) (s Selection, err error) {
	s.Entries = []Entry{}
	err = x.with(l, func(f *os.File) error {
		matches := make([]bool, len(x.sums))
		for i, sum := range x.sums {
			matches[i] = match(sum.Group)
			if matches[i] {
				s.Sums = append(s.Sums, sum)
			}
		}
		for _, line := range slices.Backward(x.lines) {
			if len(s.Entries) >= most {
				break
			}
			if !matches[line.sum] {
				continue
			}
			skip--
			if skip < 0 {
				e, err := line.load(f)
				if err != nil {
					return err
				}
				s.Entries = append(s.Entries, e)
			}
		}
		return nil
	})
	return s, err
}

// Find returns a run's entry, or the zero Entry.
func (x *Index) Find(l Log, run string) (e Entry, err error) {
	err = x.with(l, func(f *os.File) (err error) {
		if i, found := x.runs[run]; found {
			e, err = x.lines[i].load(f)
		}
		return err
	})
	return e, err
}

func (l line) load(f *os.File) (e Entry, err error) {
	err = json.NewDecoder(io.NewSectionReader(f, l.at, int64(l.size))).Decode(&e)
	return e, err
}

// with catches up with the log and calls use, unless there is no log.
func (x *Index) with(l Log, use func(*os.File) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	f, err := os.Open(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		x.summary = summary{}
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(x.file, info) || !x.intact(f) {
		x.summary = summary{file: info, groups: map[Group]int{}, runs: map[string]int{}}
	}
	x.read, err = state.ReadLines(f, x.read, func(e Entry, start, end int64) error {
		if e.Run != "" {
			x.add(e, start, end)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return use(f)
}

// intact reports whether the last entry is where it was. A person may have cut the log short in place.
func (x *summary) intact(f *os.File) bool {
	if len(x.lines) == 0 {
		return false
	}
	last := len(x.lines) - 1
	e, err := x.lines[last].load(f)
	i, found := x.runs[e.Run]
	return err == nil && found && i == last
}

func (x *summary) add(e Entry, start, end int64) {
	g := Group{e.Time.Local().Format(time.DateOnly), e.Repo, e.Persona, e.Outcome}
	i, found := x.groups[g]
	if !found {
		i = len(x.sums)
		x.groups[g], x.sums = i, append(x.sums, Sum{Group: g})
	}
	x.sums[i].Add(e.Tally())
	x.runs[e.Run], x.lines = len(x.lines), append(x.lines, line{start, int(end - start), i})
}
