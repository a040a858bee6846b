package openclaw

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

// openclawReport is all that OpenClaw prints: one indented object, at the end.
type openclawReport struct {
	Status, Final, Model string
	Usage                struct{ Input, Output, CacheRead, CacheWrite uint32 }
	CostUSD              float64
	AssistantTurns       int
	ToolSummary          struct {
		Calls int
		Tools []string
	}
	Error struct{ Message string }
}

// followOpenclaw follows the raw stream, a file in which OpenClaw records the
// model's words as they come. It calls message for each response.
func followOpenclaw(t adapter.Turn, message func(text string)) *adapter.Follower {
	return adapter.Follow(logPath(t), func(line []byte) {
		var e struct{ Event, RawText string }
		if adapter.DecodeEvent(line, &e) && e.Event == "assistant_message_end" {
			message(e.RawText)
		}
	})
}

// logPath has no link in it, because OpenClaw would then silently write nothing.
func logPath(t adapter.Turn) string {
	temp, err := filepath.EvalSymlinks(t.Temp)
	if t.Temp == "" || err != nil {
		return ""
	}
	return filepath.Join(temp, "openclaw-stream.jsonl")
}

func (Adapter) Reader(t adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{s: s, started: time.Now(), Tail: adapter.Tail{Max: 4 * adapter.MaxLine}}
	r.log = followOpenclaw(t, r.message)
	r.log.Skip()
	return r
}

type reader struct {
	adapter.Tail
	s       *adapter.Stream
	started time.Time
	log     *adapter.Follower
	said    string // the model's last response
	parsed  int64  // how much had been written when the report was last looked for
	taken   bool
}

func (r *reader) message(text string) {
	r.said = text
	r.s.Usage.Turns++
	r.s.Emit(job.Said, text)
}

func (r *reader) Poll(time.Duration) {
	if r.log.Read() {
		r.s.ActiveAt = time.Now()
	}
	if r.parsed == r.Written || r.taken {
		return
	}
	r.parsed = r.Written
	// A plugin may print before it. Only the report's own brace starts a line.
	output := r.Bytes()
	output = output[bytes.LastIndex(output, []byte("\n{"))+1:]
	var object json.RawMessage
	var report openclawReport
	if json.NewDecoder(bytes.NewReader(output)).Decode(&object) == nil && adapter.DecodeEvent(object, &report) && report.Status != "" {
		r.taken = true
		r.take(report)
	}
}

func (r *reader) End(int) { r.Poll(0) }

func (r *reader) take(report openclawReport) {
	s, used := r.s, report.Usage
	turns := max(s.Usage.Turns, report.AssistantTurns)
	tokens := price.Tokens{Input: int64(used.Input), CacheRead: int64(used.CacheRead), CacheWrite: int64(used.CacheWrite), Output: int64(used.Output)}
	s.Usage = s.CostOrEstimate(report.CostUSD, cmp.Or(s.Model, report.Model), tokens)
	s.Usage.Turns = turns
	if tools := report.ToolSummary; tools.Calls > 0 {
		s.Emit(job.Tool, fmt.Sprintf("%s (calls in all: %d)", strings.Join(tools.Tools, ", "), tools.Calls))
	}
	timeout := openclawTimeout(s.Limits)
	switch message := report.Error.Message; {
	case report.Status == "ok":
		s.Offer([]byte(report.Final))
		s.Done() // not after a failure, which a slow exit would then hide
	case strings.HasPrefix(message, "Agent exec cleanup failed"): // after a success, whose answer it drops
		s.Emit(job.Info, message)
		s.Offer([]byte(r.said))
	case report.Status == "timeout" && timeout > 0 && time.Since(r.started) >= timeout:
		s.Stop = adapter.TimeLimit(s.Limits)
	case report.Status == "timeout":
		s.Fail(adapter.Busy, message)
	default:
		s.Offer([]byte(r.said)) // a failed tool call can mark a finished run as failed
		s.Fail(cause(message), message)
		if m := regexp.MustCompile(`Retry-After: (\d{1,7}) seconds`).FindStringSubmatch(message); m != nil {
			seconds, _ := strconv.Atoi(m[1])
			s.Stop.RetryAt = time.Now().Add(time.Duration(seconds) * time.Second)
		}
	}
}

// cause sorts a failure by its words, which are the provider's or OpenClaw's own.
func cause(message string) adapter.Cause {
	if known := adapter.CauseInWords(message); known != adapter.Unknown {
		return known
	}
	switch {
	case adapter.Says(message, "temporarily disabled"): // it rests a key after a refusal, and no longer says which kind
		return adapter.Busy
	case adapter.Says(message, "billing"):
		return adapter.NoCredit
	case adapter.Says(message, "no api key", "authentication", "unknown model"):
		return adapter.BadLogin
	}
	if m := regexp.MustCompile(`(?:^|HTTP )([45]\d\d)\b`).FindStringSubmatch(message); m != nil {
		status, _ := strconv.Atoi(m[1])
		return adapter.CauseOfStatus(status)
	}
	if adapter.Says(message, "rate limit", "usage limit", "overloaded", "connection", "fetch failed") {
		return adapter.Busy
	}
	return adapter.Unknown
}
