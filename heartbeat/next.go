package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hb/heartbeat/inbox"
	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
	"hb/heartbeat/source"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/internal/job"
)

// beat is what one beat remembers from job to job.
type beat struct {
	machine *machine.Machine
	options Options

	jobs, sessions int
	passed         map[job.Ref]bool // issues to leave alone
	did            map[chore]int
	mended         map[job.Repo]bool
	trouble        []error // with single issues, which holds up no other
	lost           []error // repositories that are not where the config says
	lacking        error   // what this machine needs for an item that it passed over
	rest           Report  // why there is nothing more to do
}

type chore struct {
	on   job.Ref
	what job.Chore
}

// followsOthers reports whether work on other issues can make a chore due again.
func (c chore) followsOthers() bool {
	return slices.Contains([]job.Chore{job.Agree, job.Advance, job.Oversee, job.Trial, job.Update, job.Land}, c.what)
}

// isDone reports whether the beat has done a chore as often as it may. Most that are due again at once have failed.
func (b *beat) isDone(c chore) bool {
	if c.followsOthers() {
		return b.did[c] >= mostRepeats
	}
	return b.did[c] > 0
}

func newBeat(m *machine.Machine, o Options) *beat {
	return &beat{machine: m, options: o, rest: Report{State: Idle}, passed: map[job.Ref]bool{}, did: map[chore]int{}, mended: map[job.Repo]bool{}}
}

func (b *beat) hasRoom() bool {
	return b.sessions < b.options.Sessions && b.jobs-b.sessions < mostChores
}

// next returns a job with its lease taken, or nil if there is none.
func (b *beat) next(ctx context.Context) (*task, error) {
	pauses, pausesErr := b.machine.Pauses().Active()
	// A person's pause lets unfinished jobs be delivered. GitHub's allows no request at all.
	if _, limited := pause.Find(pauses, pause.GitHub); !limited {
		t, err := b.recover(ctx)
		if t != nil || err != nil || b.options.OnlyFinish {
			return t, err
		}
	}
	if p, paused := pause.Find(pauses, pause.Operator, pause.GitHub); paused || pausesErr != nil {
		b.rest = Report{State: Paused, Why: p.String()}
		return nil, pausesErr
	}

	s, err := source.Open(ctx, b.machine, source.Options{Only: b.options.Only, Pauses: pauses})
	if err != nil {
		return nil, err
	}
	if mended, err := b.retryBases(ctx); mended || err != nil {
		s.Close(ctx)
		return nil, cmp.Or(err, errMended)
	}
	defer s.Close(ctx)
	b.lost = s.Survey().Lost()
	var t *task
	err = b.choose(ctx, s, func(c *source.Candidate) (err error) {
		t, err = take(ctx, b.machine, s, c)
		return err
	})
	if errors.Is(err, errQuotaLow) {
		return nil, b.pauseGitHub(ctx, err.Error(), b.machine.GitHub.Quota().Reset)
	}
	b.rest.Soon = s.Notes().Hurries()
	freeClosed(ctx, b.machine, s) // by now the closer looks have said which need nothing more
	return t, err
}

// errMended means that the cause of a failure has been repaired, and the beat can start over.
var errMended = errors.New("the cause of a failure is gone")

// blame finds out whose trouble an error is. If it is the alone, that is left alone for the rest of
// the beat, and blame returns nil. A damaged mirror is rebuilt, once in a beat.
func (b *beat) blame(ctx context.Context, ref job.Ref, err error) error {
	if err == nil || machine.IsGeneral(err) {
		return err
	}
	if !b.mended[ref.Repo] && !errors.As(err, new(*parked)) && b.machine.MirrorCaused(ctx, ref.Repo, err) {
		b.mended[ref.Repo] = true
		diagnostic.Carry(ctx, err, "the mirror is rebuilt")
		return cmp.Or(b.machine.Mirror(ref.Repo).Rebuild(ctx), errMended)
	}
	b.passed[ref] = true
	b.trouble = append(b.trouble, fmt.Errorf("%s: %w", ref, err))
	return nil
}

// count reports a finished job, and returns its error if that ends the beat.
func (b *beat) count(ctx context.Context, t *task, err error) error {
	j := t.run.Job
	if t.logged != nil {
		b.jobs++
		b.options.Tell(Report{State: Worked, Entry: t.logged})
		if j.NeedsSession() || t.logged.Outcome == job.Merged {
			maps.DeleteFunc(b.did, func(c chore, _ int) bool { return c.followsOthers() })
		}
	}
	switch {
	case !j.NeedsSession():
		b.did[chore{j.Ref, j.Chore}]++
	case !t.recovered && (t.run.Launched || t.logged != nil), t.run.Result() != nil && t.logged != nil:
		b.sessions++
	}
	if machine.IsGeneral(err) || t.outage != nil {
		return errors.Join(err, t.outage)
	}
	return b.blame(ctx, j.Ref, err)
}

// end reports a beat that had no job, and tidies up after one that had.
func (b *beat) end(ctx context.Context, err error) error {
	var limit *github.Error
	switch {
	case errors.As(err, &limit) && limit.Kind == github.RateLimited:
		err = errors.Join(err, b.pauseGitHub(ctx, limit.Message, limit.RetryAt))
	case errors.Is(err, context.Canceled):
		err = nil
	case err == nil && b.sessions > 0 && ctx.Err() == nil:
		err = tidy(ctx, b.machine)
	case err == nil && b.sessions == 0:
		err = b.lacking
	}
	if err == nil && ctx.Err() == nil && !b.options.OnlyFinish {
		err = inbox.Tend(ctx, b.machine)
	}
	err = errors.Join(slices.Concat(b.lost, b.trouble, []error{err})...)
	if err == nil && b.jobs == 0 {
		b.options.Tell(b.rest)
	}
	return err
}

func (b *beat) pauseGitHub(ctx context.Context, why string, until time.Time) error {
	m := b.machine
	p, err := m.Pauses().Set(ctx, pause.Pause{Scope: pause.GitHub, Why: why, Until: time.Now().Add(until.Sub(m.GitHub.Now()))}, 0)
	m.AnnouncePause(ctx, p)
	b.rest = Report{State: Paused, Why: p.String()}
	return err
}
