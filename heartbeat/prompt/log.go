package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	timestamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?`) })
	// failureWord is for a line in lower case. A word that is part of a path, a flag or a name does not count.
	failureWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[^\w/.-])(errors?|err!|fail(s|ed|ure|ures|ing)?|fatal|panic(ked)?|traceback|not ok)($|[^\w/-])|\w(error|exception)(:|$)|[✗✕✖]`)
	})
	noFailures = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(0|no) (errors?|fail\w*)|(errors?|fail\w*):? 0\b`)
	})
)

// CleanLog takes the timestamps and colour codes out of a check's log.
func CleanLog(log string) string {
	var out strings.Builder
	for line := range strings.Lines(literal(log)) {
		out.WriteString(line[len(timestamp().FindString(line)):])
	}
	return out.String()
}

// saysFailure reports whether a line has one of the words with which programs report a failure.
func saysFailure(line string) bool {
	line = strings.ToLower(line)
	// The pattern is too slow for every line of a long log.
	stems := []string{"err", "fail", "fatal", "panic", "traceback", "not ok", "exception", "✗", "✕", "✖"}
	if !slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(line, stem) }) {
		return false
	}
	return failureWord().MatchString(noFailures().ReplaceAllString(line, ""))
}

// An excerpt is some lines of a log.
type excerpt struct {
	lines []string
	kept  map[int]bool
	room  int // in bytes
}

const (
	cleanUpStart = "Post job cleanup."
	longestLine  = 500
	gapSize      = 40 // of the mark between two stretches of lines
)

// aroundErrors cuts a log down to about limit bytes, around what went wrong.
func aroundErrors(log string, limit int) string {
	if len(log) <= limit {
		return log
	}
	e := excerpt{lines: strings.Split(strings.TrimRight(log, "\n"), "\n"), kept: map[int]bool{}, room: limit - gapSize}
	var flagged []int // by Actions itself
	for i, line := range e.lines {
		if strings.HasPrefix(line, "##[error]") {
			flagged = append(flagged, i)
		}
	}
	from, to := e.failedStep(flagged)

	// The step's last words come first, then each failure in it, then more of what led up to its end.
	e.keepBack(to, 15, limit/4)
	for _, i := range flagged {
		if e.room > limit/2 {
			e.keepBack(i, 5, limit/8)
		}
	}
	for i := from; i <= to && e.room > longestLine; i++ {
		if saysFailure(e.lines[i]) {
			e.keepBack(i, 6, limit/8)
			e.keepOn(i, 8)
		}
	}
	e.keepBack(to, 100, limit)
	return e.String()
}

// failedStep is the range of lines from the start of the first step that failed to the last error.
// If Actions has flagged nothing, it is all but the clean-up.
func (e *excerpt) failedStep(flagged []int) (from, to int) {
	if len(flagged) == 0 {
		if cleanUp := slices.Index(e.lines, cleanUpStart); cleanUp > 0 {
			return 0, cleanUp - 1
		}
		return 0, len(e.lines) - 1
	}
	from = flagged[0]
	for from > 0 && !strings.HasPrefix(e.lines[from], "##[group]Run ") {
		from--
	}
	e.room -= gapSize
	e.keep(from) // it names the command
	return from, flagged[len(flagged)-1]
}

// keepBack keeps a line and those before it, up to count lines and about size bytes.
func (e *excerpt) keepBack(last, count, size int) {
	if !e.kept[last] {
		e.room -= gapSize
	}
	floor := e.room - size
	for i := last; i >= max(0, last-count+1) && e.room > floor; i-- {
		if !e.keep(i) {
			return
		}
	}
}

// keepOn keeps count lines after one, but none of the clean-up.
func (e *excerpt) keepOn(after, count int) {
	for i := after + 1; i <= min(after+count, len(e.lines)-1); i++ {
		if e.lines[i] == cleanUpStart || !e.keep(i) {
			return
		}
	}
}

// keep reports whether there was room for the line.
func (e *excerpt) keep(i int) bool {
	if e.kept[i] {
		return true
	}
	size := len(shorten(e.lines[i], longestLine)) + 1
	if size > e.room {
		return false
	}
	e.kept[i] = true
	e.room -= size
	return true
}

// String numbers the gaps as the log's file numbers its lines.
func (e *excerpt) String() string {
	var out strings.Builder
	for i := 0; i < len(e.lines); {
		if e.kept[i] {
			out.WriteString(shorten(e.lines[i], longestLine) + "\n")
			i++
			continue
		}
		first := i
		for i < len(e.lines) && !e.kept[i] {
			i++
		}
		fmt.Fprintf(&out, "[hb left out lines %d-%d]\n", first+1, i)
	}
	return out.String()
}
