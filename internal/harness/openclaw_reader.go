package harness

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
func followOpenclaw(t turn, message func(text string)) *follower {
	return follow(openclawLogPath(t), func(line []byte) {
		var e struct{ Event, RawText string }
		if decodeEvent(line, &e) && e.Event == "assistant_message_end" {
			message(e.RawText)
		}
	})
}

// openclawLogPath has no link in it, because OpenClaw would then silently write nothing.
func openclawLogPath(t turn) string {
	temp, err := filepath.EvalSymlinks(t.Temp)
	if t.Temp == "" || err != nil {
		return ""
	}
	return filepath.Join(temp, "openclaw-stream.jsonl")
}

func (openclaw) reader(t turn, s *stream) reader {
	r := &openclawReader{s: s, started: time.Now(), tail: tail{max: 4 * maxLine}}
	r.log = followOpenclaw(t, r.message)
	r.log.skip()
	return r
}

type openclawReader struct {
	tail
	s       *stream
	started time.Time
	log     *follower
	said    string // the model's last response
	parsed  int64  // how much had been written when the report was last looked for
	taken   bool
}

func (r *openclawReader) message(text string) {
	r.said = text
	r.s.usage.Turns++
	r.s.emit(job.Said, text)
}

func (r *openclawReader) poll(time.Duration) {
	if r.log.read() {
		r.s.activeAt = time.Now()
	}
	if r.parsed == r.written || r.taken {
		return
	}
	r.parsed = r.written
	// A plugin may print before it. Only the report's own brace starts a line.
	output := r.bytes()
	output = output[bytes.LastIndex(output, []byte("\n{"))+1:]
	var object json.RawMessage
	var report openclawReport
	if json.NewDecoder(bytes.NewReader(output)).Decode(&object) == nil && decodeEvent(object, &report) && report.Status != "" {
		r.taken = true
		r.take(report)
	}
}

func (r *openclawReader) end(int) { r.poll(0) }

func (r *openclawReader) take(report openclawReport) {
	s, used := r.s, report.Usage
	turns := max(s.usage.Turns, report.AssistantTurns)
	tokens := price.Tokens{Input: int64(used.Input), CacheRead: int64(used.CacheRead), CacheWrite: int64(used.CacheWrite), Output: int64(used.Output)}
	s.usage = s.costOrEstimate(report.CostUSD, cmp.Or(s.Model, report.Model), tokens)
	s.usage.Turns = turns
	if tools := report.ToolSummary; tools.Calls > 0 {
		s.emit(job.Tool, fmt.Sprintf("%s (calls in all: %d)", strings.Join(tools.Tools, ", "), tools.Calls))
	}
	timeout := openclawTimeout(s.Limits)
	switch message := report.Error.Message; {
	case report.Status == "ok":
		s.offer([]byte(report.Final))
		s.done() // not after a failure, which a slow exit would then hide
	case strings.HasPrefix(message, "Agent exec cleanup failed"): // after a success, whose answer it drops
		s.emit(job.Info, message)
		s.offer([]byte(r.said))
	case report.Status == "timeout" && timeout > 0 && time.Since(r.started) >= timeout:
		s.stop = timeLimit(s.Limits)
	case report.Status == "timeout":
		s.fail(job.ModelBusy, message)
	default:
		s.offer([]byte(r.said)) // a failed tool call can mark a finished run as failed
		s.fail(openclawEnding(message), message)
		if m := regexp.MustCompile(`Retry-After: (\d{1,7}) seconds`).FindStringSubmatch(message); m != nil {
			seconds, _ := strconv.Atoi(m[1])
			s.stop.retryAt = time.Now().Add(time.Duration(seconds) * time.Second)
		}
	}
}

// openclawEnding sorts a failure by its words, which are the provider's or OpenClaw's own.
func openclawEnding(message string) job.Ending {
	switch {
	case says(message, "temporarily disabled"): // it rests a key after a refusal, and no longer says which kind
		return job.ModelBusy
	case says(message, "credit balance", "insufficient_quota", "billing"):
		return job.NoCredit
	case says(message, "no api key", "authentication", "unknown model"):
		return job.BadLogin
	}
	if m := regexp.MustCompile(`(?:^|HTTP )([45]\d\d)\b`).FindStringSubmatch(message); m != nil {
		status, _ := strconv.Atoi(m[1])
		return endingOfStatus(status)
	}
	if says(message, "rate limit", "usage limit", "overloaded", "connection", "fetch failed") {
		return job.ModelBusy
	}
	return job.Crashed
}
