package heartbeat

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/internal/diagnostic"
	"hb/internal/job"
	"hb/internal/state"
)

const (
	workspaceLife = 14 * 24 * time.Hour // unused
	recordLife    = 30 * 24 * time.Hour // after its issue is closed
)

// freeClosed stops following the issues that are closed and need nothing more, and frees their workspaces.
func freeClosed(ctx context.Context, m *machine.Machine, s *source.Search) {
	if !s.Survey().WatchesClosed() {
		return
	}
	for _, passed := range s.Pick().Skipped {
		it := passed.Item
		if it.Open || passed.Skip.Standing != job.Skipped || !s.Notes().Watches(it.Card) {
			continue
		}
		unlock, err := m.LockIdle(it.Ref)
		if err != nil {
			continue
		}
		s.Notes().Watch(it.Card, false)
		diagnostic.Carry(ctx, m.Site(ctx, it.Repo).Open(it.Number).Free(ctx), "the workspace goes when it has lain idle")
		unlock()
	}
}

// tidy bounds what hb keeps. It runs once a day, after a session, so that an idle beat stays free.
func tidy(ctx context.Context, m *machine.Machine) error {
	stamp := m.File("tidied")
	if last, _ := os.Stat(stamp); last != nil && time.Since(last.ModTime()) < 24*time.Hour {
		return nil
	}
	errs := []error{state.WriteFile(stamp, nil), journal.Prune(m.State.Transcripts())}
	for _, repo := range m.Config.Repos {
		site := m.Site(ctx, repo.Repo)
		if !site.Mirror.Exists() {
			continue
		}
		lock := func(number int) (func(), error) { return m.LockIdle(job.Ref{Repo: repo.Repo, Number: number}) }
		errs = append(errs, dropOldRecords(ctx, m, job.BoardJob, repo.Repo), dropOldRecords(ctx, m, job.TriageJob, repo.Repo), site.Tidy(ctx, workspaceLife, lock))
	}
	return errors.Join(slices.DeleteFunc(errs, machine.IsOutage)...)
}

func dropOldRecords(ctx context.Context, m *machine.Machine, kind job.Kind, repo job.Repo) error {
	store := m.Records(kind, repo)
	then := m.GitHub.Now().Add(-recordLife)
	old, err := store.Older(ctx, then)
	if err != nil {
		return err
	}
	for numbers := range slices.Chunk(slices.Sorted(maps.Keys(old)), 100) {
		closed, err := m.GitHub.ClosedBefore(ctx, repo, numbers, then)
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
