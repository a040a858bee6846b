package lease

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"hb/internal/git"
	"hb/internal/job"
)

const term = time.Hour

func TestMain(m *testing.M) {
	check(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull))
	check(os.Setenv("GIT_CONFIG_NOSYSTEM", "1"))
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// world is where the records are kept, and a clock.
type world struct {
	*testing.T
	home    *git.Mirror // stands for GitHub, or is the one mirror of local records
	local   bool
	elapsed atomic.Int64
}

func newWorld(t *testing.T, local bool) *world {
	w := &world{T: t, local: local, home: git.NewMirror(filepath.Join(t.TempDir(), "home.git"), "", nil)}
	check(w.home.Create())
	return w
}

// sharedAndLocal runs a test with both kinds of records.
func sharedAndLocal(t *testing.T, test func(w *world)) {
	t.Run("shared", func(t *testing.T) { test(newWorld(t, false)) })
	t.Run("local", func(t *testing.T) { test(newWorld(t, true)) })
}

func (w *world) now() time.Time          { return time.Unix(1700000000, w.elapsed.Load()) }
func (w *world) advance(d time.Duration) { w.elapsed.Add(int64(d)) }

// runner is the store of another machine or, for local records, of another process.
func (w *world) runner() Store {
	dir := w.home.Dir
	if !w.local {
		dir = filepath.Join(w.TempDir(), "mirror.git")
	}
	s := Store{Mirror: git.NewMirror(dir, w.home.Dir, nil), Prefix: "refs/hb", Term: term, Now: w.now, Local: w.local}
	check(s.Fetch(w.Context()))
	return s
}

func (w *world) read(s Store, number int) Stored {
	check(s.Fetch(w.Context()))
	return must(s.Get(w.Context(), number))
}

// take has a new runner take the lease of issue 1.
func (w *world) take(run string) *Lease {
	s := w.runner()
	l := s.Open(1, run, w.read(s, 1))
	check(l.Write(w.Context(), l.Record()))
	return l
}

func TestOneOfTwoRacersWins(t *testing.T) {
	sharedAndLocal(t, func(w *world) {
		stores := []Store{w.runner(), w.runner()}
		for round := range 4 { // the first creates the ref, and the others replace it
			leases, errs := make([]*Lease, 2), make([]error, 2)
			for i, s := range stores {
				leases[i] = s.Open(1, fmt.Sprint(round, "-", i), w.read(s, 1))
			}
			var racers sync.WaitGroup
			for i, l := range leases {
				racers.Go(func() { errs[i] = l.Write(w.Context(), job.Record{}) })
			}
			racers.Wait()
			winner := 0
			if errs[0] != nil {
				winner = 1
			}
			equal(w, "the winner's error", errs[winner], nil)
			equal(w, "the loser's error", errs[1-winner], ErrLost)
			equal(w, "the holder", w.read(stores[0], 1).Lease.Run, leases[winner].run)
		}
	})
}

func TestLeaseExpiresUnlessRenewed(t *testing.T) {
	sharedAndLocal(t, func(w *world) {
		l, other := w.take("ours"), w.runner()
		first := w.read(other, 1).ID
		w.advance(term / 4)
		check(l.Confirm(w.Context()))
		equal(w, "the record while most of the term is left", w.read(other, 1).ID, first)

		w.advance(term / 2)
		check(l.Confirm(w.Context()))
		w.advance(term - time.Second)
		equal(w, "leased just before the new term ends", w.read(other, 1).Leased(w.now()), true)
		w.advance(time.Second)
		equal(w, "leased as it ends", w.read(other, 1).Leased(w.now()), false)
	})
}

func TestReleaseKeepsTheRecord(t *testing.T) {
	sharedAndLocal(t, func(w *world) {
		l := w.take("ours")
		check(l.Release(w.Context(), job.Record{Beats: 3}))
		stored := w.read(w.runner(), 1)
		equal(w, "beats", stored.Beats, 3)
		equal(w, "lease", stored.Lease, nil)
		equal(w, "confirming", l.Confirm(w.Context()), ErrLost)
	})
}

func TestLostLeaseChangesNothing(t *testing.T) {
	sharedAndLocal(t, func(w *world) {
		ctx, ours := w.Context(), w.take("ours")
		w.advance(term)
		theirs := w.take("theirs")

		branch := git.Update{Ref: "refs/heads/work", To: must(ours.store.Mirror.WriteMessage("work\n", w.now()))}
		equal(w, "writing", ours.Write(ctx, job.Record{Beats: 9}, branch), ErrLost)
		equal(w, "confirming", ours.Confirm(ctx), ErrLost)
		equal(w, "releasing", ours.Release(ctx, job.Record{}), nil)
		equal(w, "the branch", must(w.home.Ref(branch.Ref)), "")
		equal(w, "the record", w.read(w.runner(), 1).ID, theirs.current.Load().ID)
	})
}

func TestWriteFollowsItsOwnLatePush(t *testing.T) {
	w := newWorld(t, false)
	l := w.take("ours")
	w.take("ours") // as if a push that had timed out landed after all
	check(l.Write(w.Context(), job.Record{Beats: 2}))
	equal(t, "beats", w.read(w.runner(), 1).Beats, 2)
}

func TestKeep(t *testing.T) {
	// keep returns whether the lease was lost before done was true.
	keep := func(w *world, l *Lease, done func() bool) bool {
		ctx, stop := context.WithTimeout(w.Context(), 20*time.Second)
		var lost atomic.Bool
		var keeper sync.WaitGroup
		l.store.Term = 100 * time.Millisecond // for short ticks; the clock stands still
		keeper.Go(func() {
			l.Keep(ctx, func(job.Record) job.Record { return job.Record{Beats: 5} }, func() { lost.Store(true) })
		})
		for ctx.Err() == nil && !lost.Load() && !done() {
			time.Sleep(5 * time.Millisecond)
		}
		stop()
		keeper.Wait()
		return lost.Load()
	}
	never := func() bool { return false }

	t.Run("renews", func(t *testing.T) {
		w := newWorld(t, false)
		l := w.take("ours")
		w.advance(term - time.Millisecond)
		equal(t, "lost", keep(w, l, func() bool { return l.Record().Beats == 5 }), false)
		equal(t, "beats", w.read(w.runner(), 1).Beats, 5)
	})
	t.Run("is taken", func(t *testing.T) {
		w := newWorld(t, false)
		l := w.take("ours")
		w.advance(term - time.Millisecond)
		w.take("theirs")
		equal(t, "lost", keep(w, l, never), true)
	})
	t.Run("runs out while the remote is away", func(t *testing.T) {
		w := newWorld(t, false)
		l := w.take("ours")
		check(os.RemoveAll(w.home.Dir))
		w.advance(term)
		equal(t, "lost", keep(w, l, never), true)
	})
}

func TestUnreadableRecordIsLeftAlone(t *testing.T) {
	const afresh = "git push origin :refs/hb/issues/1"
	for name, c := range map[string]struct{ body, advice string }{
		"newer format":           {fmt.Sprintf(`{"version": %d}`, job.RecordVersion+1), "upgrade"},
		"newer, with new shapes": {fmt.Sprintf(`{"version": %d, "beats": []}`, job.RecordVersion+1), "upgrade"},
		"cut short":              {`{"version": 2, "bea`, afresh},
		"no version":             {`{}`, afresh},
		"no body":                {"", afresh},
		"no commit":              {"blob", afresh},
	} {
		t.Run(name, func(t *testing.T) {
			w, ctx := newWorld(t, false), t.Context()
			l := w.take("ours")
			id := must(w.home.WriteMessage("subject\n\n"+c.body, w.now()))
			if c.body == "blob" {
				id = must(w.home.Feed(ctx, c.body, "hash-object", "-w", "--stdin"))
			}
			must(w.home.Run(ctx, "update-ref", "refs/hb/issues/1", id))

			s := w.runner()
			if _, err := s.Get(ctx, 1); !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), c.advice) {
				t.Errorf("got %v, want ErrUnreadable with %q", err, c.advice)
			}
			equal(t, "sessions", len(must(s.Sessions(ctx, time.Time{}))), 0)
			equal(t, "writing", l.Write(ctx, job.Record{}), ErrLost)
			equal(t, "the ref", must(w.home.Ref("refs/hb/issues/1")), id)
		})
	}
}

func TestSessionsOlderAndDelete(t *testing.T) {
	sharedAndLocal(t, func(w *world) {
		ctx, s := w.Context(), w.runner()
		write := func(number int, sessions ...job.Session) {
			check(s.Open(number, "run", w.read(s, number)).Release(ctx, job.Record{Sessions: sessions}))
			check(s.Fetch(ctx))
		}
		early := job.Session{Run: "early", Started: w.now()}
		write(1, early)
		write(2)
		w.advance(48 * time.Hour)
		write(10, early, job.Session{Run: "second", Started: w.now()})
		write(11, job.Session{Run: "first", Started: w.now().Add(-time.Hour)})
		yesterday := w.now().Add(-24 * time.Hour)

		var runs []string
		for _, session := range must(s.Sessions(ctx, yesterday)) {
			runs = append(runs, session.Run)
		}
		equal(w, "sessions", strings.Join(runs, " "), "first second")

		old := must(s.Older(ctx, yesterday))
		equal(w, "old records", fmt.Sprint(old), fmt.Sprint(map[int]string{1: w.read(s, 1).ID, 2: w.read(s, 2).ID}))

		write(2)
		equal(w, "deleting a changed record is rejected", errors.As(s.Delete(ctx, old), new(*git.Rejection)), true)
		equal(w, "the other record after that", w.read(s, 1).ID, old[1])
		check(s.Delete(ctx, must(s.Older(ctx, yesterday))))
		equal(w, "the deleted record", w.read(s, 1).ID, "")
		equal(w, "records left", len(must(w.home.Refs("refs/hb/"))), 3)
		check(s.Delete(ctx, nil))
	})
}

func TestEachChangeIsLogged(t *testing.T) {
	var log strings.Builder
	w, ctx := newWorld(t, true), zerolog.New(&log).WithContext(t.Context())
	l := w.runner().Open(1, "ours", Stored{})
	check(l.Write(ctx, job.Record{}))
	check(l.Write(ctx, job.Record{}))
	w.advance(term)
	check(l.Confirm(ctx))
	check(l.Release(ctx, job.Record{}))
	w.take("theirs")
	equal(t, "writing", l.Write(ctx, job.Record{}), ErrLost)
	lines := regexp.MustCompile(`lease \w+`).FindAllString(log.String(), -1)
	equal(t, "log", strings.Join(lines, ", "), "lease taken, lease written, lease renewed, lease released, lease lost")
}

func TestProbeLeavesNothing(t *testing.T) {
	w := newWorld(t, false)
	check(w.runner().Probe(t.Context()))
	equal(t, "refs", len(must(w.home.Refs("refs/"))), 0)
}
