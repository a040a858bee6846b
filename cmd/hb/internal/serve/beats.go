package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"hb/heartbeat"
	"hb/heartbeat/status"
	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/job"
)

// Beats that run no session may come in a burst, and then one for each pace.
// So a flood of wake-ups costs at most 720 of them an hour.
const (
	burst = 10
	pace  = 5 * time.Second
)

// soon is how long hb waits between beats while a merge waits for something brief, such as its checks.
const soon = 15 * time.Second

// beats decides when the next beat starts.
type beats struct {
	wanted  string // why one should, "" if none
	running int
	working int             // live jobs on this machine
	seen    map[string]bool // the runs that have been logged
	rested  time.Time       // when the beats without a session are paid for
	merging bool            // a merge was waiting when a beat last found nothing to do
	due     time.Time       // when to look at that merge again, or zero
	ended   chan ending
}

// ending is what a beat came to.
type ending struct {
	worked  bool              // a session ran
	landing bool              // a merge has come a step further
	last    *heartbeat.Report // nil if the beat failed before its first
}

func (e *ending) add(report heartbeat.Report) {
	e.last = &report
	if j := report.Entry; j != nil {
		e.worked = e.worked || j.Persona != "" && j.Outcome != job.Unavailable
		e.landing = e.landing || slices.Contains([]job.Outcome{job.Landing, job.Merged, job.Updated}, j.Outcome)
	}
}

func (e ending) isBusy() bool { return e.last != nil && e.last.State == heartbeat.Busy }

func (b *beats) want(why string) { b.wanted = cmp.Or(b.wanted, why) }

// mayStart lets one beat at a time look for work, so an idle board costs one request however many slots there are.
func (s *Server) mayStart() bool {
	return s.wanted != "" && s.broken == "" && s.running < s.Machine().Config.Slots && s.running <= s.working && s.paced(time.Now())
}

func (b *beats) paced(now time.Time) bool { return b.rested.Sub(now) <= (burst-1)*pace }

func (b *beats) charge(now time.Time) { b.rested = now.Add(max(b.rested.Sub(now), 0) + pace) }

func (b *beats) settle(e ending, now time.Time) {
	b.running--
	b.followMerge(e, now)
	switch {
	case e.worked:
		b.want("there may be more work")
	case e.isBusy(): // beats from elsewhere have the slots
		b.want("a slot may be free")
		b.rested = now.Add(burst * pace)
	case e.landing:
		b.want("a merge has moved on")
		b.charge(now)
	default:
		b.charge(now)
	}
}

// followMerge sets the next look at a merge that waits. A beat with a job does not say whether one still does.
func (b *beats) followMerge(e ending, now time.Time) {
	b.due = time.Time{}
	if e.last == nil {
		return
	}
	if e.last.Entry == nil {
		b.merging = e.last.Soon
	}
	if b.merging {
		b.due = now.Round(0).Add(soon)
	}
}

func (b *beats) wantIfDue(now time.Time) {
	if !b.due.IsZero() && !now.Before(b.due) {
		b.due = time.Time{}
		b.want("a merge is waiting")
	}
}

// watchJobs notes the sessions that have begun. Each is a reason to try another slot.
func (s *Server) watchJobs() {
	s.working = 0
	if s.running == 0 {
		return
	}
	runs, _ := status.ListUnfinished(s.Machine()) // the beats report a damaged outbox
	seen := map[string]bool{}
	for _, run := range runs {
		seen[run.Run.ID] = s.seen[run.Run.ID] || run.Live
		if !run.Live {
			continue
		}
		s.working++
		if j := run.Run.Job; !s.seen[run.Run.ID] && j.Chore == "" {
			s.log(Working, "%s %s (%s)", j.Ref, j.Title, j.Persona)
			if s.running < s.Machine().Config.Slots {
				s.want("a slot is free")
			}
		}
	}
	s.seen = seen
}

func (s *Server) start(ctx context.Context) {
	s.log(Beat, "%s", s.wanted)
	s.wanted = ""
	s.running++
	go func() { s.ended <- s.beat(ctx) }()
}

// beat runs one beat and logs its reports.
func (s *Server) beat(ctx context.Context) (e ending) {
	var stdout bytes.Buffer
	stderr := beatStderr{diagnostics: s.Diagnostics}
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, config.WebhookSecretVariable+"=") })
	// A second signal ends a beat at once, so the terminal's must not reach it as well as this one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := cmd.Run()

	for line := range bytes.Lines(stdout.Bytes()) {
		var report heartbeat.Report
		if err := json.Unmarshal(line, &report); err != nil {
			diagnostic.Carry(ctx, err, "a line of a beat's output is passed over")
			continue
		}
		text := cmp.Or(report.Why, "nothing to do")
		if j := report.Entry; j != nil {
			text = fmt.Sprintf("%s#%d %s: %s %s", j.Repo, j.Issue, j.Outcome, j.Title, j.Pull)
		}
		e.add(report)
		s.emit(Kind(report.State), text, report.Entry)
	}
	switch said := strings.TrimPrefix(stderr.String(), "hb: "); {
	case ctx.Err() != nil && onlyStopped(said):
	case said != "":
		s.log(Failed, "%s", said)
	case err != nil:
		s.log(Failed, "a beat ended early (%v); the next one finishes its job", err)
	}
	return e
}

// onlyStopped reports whether a beat's standard error holds nothing but the
// cause that signal.NotifyContext gives. Its exit status is that of any other failure.
func onlyStopped(said string) bool {
	said, _, _ = strings.Cut(said, diagnostic.KeptNotice)
	return said == "" || strings.HasSuffix(said, " signal received\n")
}
