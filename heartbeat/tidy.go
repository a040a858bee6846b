package heartbeat

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/internal/state"
)

const (
	workspaceLife = 14 * 24 * time.Hour // unused
	recordLife    = 30 * 24 * time.Hour // after its issue is closed
)

// freeClosed stops following the issues that are closed and need nothing more, and frees their workspaces.
func (b *beat) freeClosed(ctx context.Context, s *search) {
	if !s.survey.WatchesClosed() {
		return
	}
	for _, v := range s.pick().Skipped {
		if v.Open || v.Standing != job.Foreign || !slices.Contains(s.notes.Watched, v.Card) {
			continue
		}
		if unlock, err := b.lockIdle(v.Ref); err == nil {
			s.notes.Watch(v.Card, false)
			_ = b.site(ctx, v.Repo).Open(v.Number).Free(ctx) // otherwise it goes when it has lain idle
			unlock()
		}
	}
}

// lockIdle takes the lock of an issue that has no unfinished job here.
func (r *Runner) lockIdle(ref job.Ref) (unlock func(), err error) {
	if unlock, err = state.TryLock(r.State.IssueLock(ref)); err != nil {
		return nil, err
	}
	if _, unfinished, err := r.outbox().Load(ref); unfinished || err != nil {
		unlock()
		return nil, state.ErrLocked
	}
	return unlock, nil
}

// tidy bounds what hb keeps. It runs once a day, after a session, so that an idle beat stays free.
func (r *Runner) tidy(ctx context.Context) error {
	stamp := r.file("tidied")
	if last, _ := os.Stat(stamp); last != nil && time.Since(last.ModTime()) < 24*time.Hour {
		return nil
	}
	errs := []error{state.WriteFile(stamp, nil), journal.Prune(r.State.Transcripts())}
	for _, repo := range r.Repos {
		site := r.site(ctx, repo.Repo)
		if !site.Mirror.Exists() {
			continue
		}
		lock := func(number int) (func(), error) { return r.lockIdle(job.Ref{Repo: repo.Repo, Number: number}) }
		errs = append(errs, r.dropOldRecords(ctx, repo.Repo, r.records(repo.Repo)), r.dropOldRecords(ctx, repo.Repo, r.judged(repo.Repo)), site.Tidy(ctx, workspaceLife, lock))
	}
	return errors.Join(slices.DeleteFunc(errs, Passing)...)
}

func (r *Runner) dropOldRecords(ctx context.Context, repo job.Repo, store lease.Store) error {
	then := r.GitHub.Now().Add(-recordLife)
	old, err := store.Older(ctx, then)
	if err != nil {
		return err
	}
	for numbers := range slices.Chunk(slices.Sorted(maps.Keys(old)), 100) {
		closed, err := r.GitHub.ClosedBefore(ctx, repo, numbers, then)
		if err != nil {
			return err
		}
		records := map[int]string{}
		for _, number := range closed {
			records[number] = old[number]
		}
		if err := store.Delete(ctx, records); err != nil {
			return err
		}
	}
	return nil
}
