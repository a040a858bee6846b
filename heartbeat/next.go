package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/pause"
	"hb/internal/git"
	"hb/internal/github"
)

// ErrModelBusy is a usage limit or an outage at the model's provider.
var ErrModelBusy = errors.New("the model is out of reach")

// Passing reports whether err is GitHub or the model being out of reach for now.
func Passing(err error) bool {
	return github.Is(err, github.Unanswered, github.RateLimited) || errors.Is(err, git.ErrUnreachable) || errors.Is(err, ErrModelBusy)
}

// general reports whether err would befall any other issue too.
func general(err error) bool {
	return Passing(err) || github.Is(err, github.BadToken, github.MissingScope) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, context.Canceled)
}

// beat is what one beat remembers from job to job.
type beat struct {
	*Runner
	jobs, sessions int
	passed         map[job.Ref]bool // issues to leave alone
	did            map[chore]bool
	trouble        []error // with single issues, which holds up no other
	lacking        error   // what this machine needs for an item that it passed over
	rest           Report  // why there is nothing more to do
}

type chore struct {
	job.Ref
	job.Chore
}

// next returns a job with its lease taken, or nil if there is none.
func (b *beat) next(ctx context.Context) (*task, error) {
	pauses, err := b.Pauses().Active()
	// A person's pause lets unfinished jobs be delivered. GitHub's allows no request at all.
	if _, limited := pause.Find(pauses, pause.GitHub); !limited {
		if t, err := b.recover(ctx); t != nil || err != nil || b.OnlyFinish {
			return t, err
		}
	}
	if p, paused := pause.Find(pauses, pause.Operator, pause.GitHub); paused || err != nil {
		b.rest = Report{State: Paused, Why: p.String()}
		return nil, err
	}
	s, err := b.openSearch(ctx, b.loadNotes(), pauses, false)
	if err != nil {
		return nil, err
	}
	defer b.saveNotes(&s.notes)
	if spent, err := b.spareQuota(ctx); spent {
		return nil, err
	}
	defer b.freeClosed(ctx, s) // by then the closer looks have said which need nothing more

	for it, err := range s.candidates(ctx) {
		if err != nil {
			return nil, err
		}
		if b.passed[it.Ref] {
			continue
		}
		if spent, err := b.spareQuota(ctx); spent { // a flood of comments is a request each
			return nil, err
		}
		t, err := b.try(ctx, s, it)
		if t != nil || general(err) {
			return t, err
		}
		b.pass(it.Ref, err)
	}
	return nil, nil
}

// try takes the job that an item needs, if it has one and nobody is quicker.
func (b *beat) try(ctx context.Context, s *search, it job.Item) (*task, error) {
	c, err := s.consider(ctx, it)
	if err != nil || b.did[chore{it.Ref, c.job.Chore}] {
		return nil, err
	}
	var t *task
	if c.skip == nil {
		t, err = s.take(ctx, &c)
	}
	switch {
	case c.lacks != nil:
		b.lacking = c.lacks
	case c.held:
		b.rest = Report{State: Paused, Why: c.skip.Why}
		b.announceSpentDay(ctx, c.skip)
	case c.skip != nil && b.Issue.Number != 0 && (it.Source == "" || c.skip.Standing != job.Foreign):
		b.rest.Why = fmt.Sprintf("%s is passed over: %s", it.Ref, c.skip.Why)
	}
	return t, err
}

// pass leaves an issue alone for the rest of the beat if it has given trouble.
func (b *beat) pass(ref job.Ref, err error) {
	if err != nil {
		b.passed[ref], b.trouble = true, append(b.trouble, fmt.Errorf("%s: %w", ref, err))
	}
}

// count notes a finished job, and returns its error if that ends the beat.
func (b *beat) count(t *task, err error) error {
	run := t.Run
	if t.logged != nil {
		b.jobs++
	}
	if run.Job.Chore != "" {
		b.did[chore{run.Job.Ref, run.Job.Chore}] = true
	} else if !t.recovered || run.Result() != nil {
		b.sessions++
	}
	if general(err) || t.outage != nil {
		return errors.Join(err, t.outage)
	}
	b.pass(run.Job.Ref, err)
	return nil
}

// end reports a beat that had no job, and tidies up after one that had.
func (b *beat) end(ctx context.Context, err error, tell func(Report)) error {
	var limit *github.Error
	switch {
	case errors.As(err, &limit) && limit.Kind == github.RateLimited:
		err = errors.Join(err, b.pauseGitHub(ctx, limit.Message, limit.RetryAt))
	case errors.Is(err, context.Canceled):
		err = nil
	case err == nil && b.sessions > 0 && ctx.Err() == nil:
		err = b.tidy(ctx)
	case err == nil && b.sessions == 0:
		err = b.lacking
	}
	if err == nil && ctx.Err() == nil && !b.OnlyFinish {
		err = b.tendInbox(ctx)
	}
	if err = errors.Join(append(b.trouble, err)...); err == nil && b.jobs == 0 {
		tell(b.rest)
	}
	return err
}

// spareQuota pauses hb if little of the hourly quota is left.
func (b *beat) spareQuota(ctx context.Context) (spent bool, err error) {
	if q := b.GitHub.Quota(); q.Remaining < q.Limit/10 {
		return true, b.pauseGitHub(ctx, "a tenth of GitHub's hourly quota is left for your other tools", q.Reset)
	}
	return false, nil
}

func (b *beat) pauseGitHub(ctx context.Context, why string, until time.Time) error {
	p, err := b.Pauses().Set(ctx, pause.Pause{Scope: pause.GitHub, Why: why, Until: time.Now().Add(until.Sub(b.GitHub.Now()))}, 0)
	b.announcePause(ctx, p)
	b.rest = Report{State: Paused, Why: p.String()}
	return err
}
