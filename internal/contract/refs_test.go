package contract

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"hb/heartbeat/lease"
	"hb/internal/git"
	"hb/internal/job"
)

func (w *world) newMirror() *git.Mirror {
	m := git.NewMirror(filepath.Join(w.TempDir(), "mirror.git"), w.gh.URL(w.repo)+".git", w.gh.Token)
	w.must(m.Create())
	return m
}

// namespace returns a new prefix for refs.
func (w *world) namespace(under string) string {
	prefix := under + "/" + unique()
	w.afterwards("the refs under "+prefix, func(ctx context.Context) error {
		refs, err := w.remote(ctx, prefix+"/*")
		var updates []git.Update
		for line := range strings.Lines(refs) {
			updates = append(updates, git.Update{Ref: strings.Fields(line)[1]})
		}
		if len(updates) == 0 {
			return err
		}
		w.wire.wait()
		return w.mirror.Push(ctx, updates...)
	})
	return prefix
}

// remote lists refs as "ID\tNAME" lines.
func (w *world) remote(ctx context.Context, pattern string) (string, error) {
	remote, err := w.mirror.Authorized(ctx, w.mirror.Repo)
	if err != nil {
		return "", err
	}
	return remote.Run(ctx, "ls-remote", w.mirror.URL, pattern)
}

func (w *world) tip(ref string) string {
	line, err := w.remote(w.ctx, ref)
	w.must(err)
	id, _, _ := strings.Cut(line, "\t")
	return id
}

// commit adds a file of two lines to parent's tree.
func (w *world) commit(parent, file string) string {
	run := func(input string, args ...string) string {
		out, err := w.mirror.Feed(w.ctx, input, args...)
		w.must(err)
		return out
	}
	entries := fmt.Sprintf("100644 blob %s\t%s\x00", run("one\ntwo\n", "hash-object", "-w", "--stdin"), file)
	tree := run(entries+run("", "ls-tree", "-z", parent), "mktree", "-z")
	return run("", "-c", "user.name=hb", "-c", "user.email=hb@invalid", "commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Add "+file, tree)
}

func (w *world) store(m *git.Mirror, prefix string) lease.Store {
	return lease.Store{Mirror: m, Prefix: prefix, Term: time.Hour, Now: w.gh.Now}
}

func (w *world) record(s lease.Store) lease.Stored {
	w.must(s.Fetch(w.ctx))
	stored, err := s.Get(w.ctx, 1)
	w.must(err)
	return stored
}

func (w *world) write(l *lease.Lease, beats int, branches ...git.Update) error {
	w.wire.wait()
	return l.Write(w.ctx, job.Record{Beats: beats}, branches...)
}

// A ref under refs/hb is created, replaced and deleted only by one who knows its value.
func records(w *world) {
	prefix := w.namespace("refs/hb")
	ours, theirs := w.store(w.mirror, prefix), w.store(w.newMirror(), prefix)
	held := ours.Open(1, "ours", lease.Stored{})
	w.must(w.write(held, 1))
	w.equal("creating it again", w.write(theirs.Open(1, "theirs", lease.Stored{}), 7), lease.ErrLost)
	stale := w.record(theirs)
	w.equal("the record on another machine", stale.Beats, 1)
	w.must(w.write(held, 2))
	w.equal("replacing an old value", w.write(theirs.Open(1, "theirs", stale), 7), lease.ErrLost)
	w.equal("deleting an old value is rejected", errors.As(theirs.Delete(w.ctx, map[int]string{1: stale.ID}), new(*git.Rejection)), true)
	current := w.record(theirs)
	w.equal("the record after the lost writes", current.Beats, 2)
	w.wire.wait()
	w.must(theirs.Delete(w.ctx, map[int]string{1: current.ID}))
	w.equal("the deleted record", w.record(theirs).ID, "")
}

// Git itself stops a push that is stale when it starts. Only a race leaves the comparison to the server.
func recordRace(w *world) {
	prefix := w.namespace("refs/hb")
	stores := []lease.Store{w.store(w.newMirror(), prefix), w.store(w.newMirror(), prefix), w.store(w.newMirror(), prefix)}
	for _, round := range []string{"create", "replace"} {
		var leases []*lease.Lease
		for i, s := range stores {
			leases = append(leases, s.Open(1, fmt.Sprint(round, i), w.record(s)))
		}
		errs := make([]error, len(leases))
		var racing sync.WaitGroup
		w.wire.wait()
		for i, l := range leases {
			racing.Go(func() { errs[i] = l.Write(w.ctx, job.Record{}) })
		}
		racing.Wait()
		var winners []string
		for i, err := range errs {
			if err == nil {
				winners = append(winners, fmt.Sprint(round, i))
			} else {
				w.equal("a loser", err, lease.ErrLost)
			}
		}
		holder := w.record(stores[0]).Lease
		if holder == nil {
			w.Fatalf("nobody won the race to %s: %v", round, errs)
		}
		w.equal("the winners", winners, []string{holder.Run})
	}
}

// A record and a branch move together or not at all.
func atomicPush(w *world) {
	prefix, branch := w.namespace("refs/hb"), w.namespace("refs/heads")+"/work"
	s := w.store(w.mirror, prefix)
	first := w.commit(w.home.DefaultBranch, unique())
	second := git.Update{Ref: branch, To: w.commit(first, unique())}
	held := s.Open(1, "ours", lease.Stored{})
	w.must(w.write(held, 1, git.Update{Ref: branch, To: first}))
	w.equal("a push without the lease", w.write(s.Open(1, "theirs", lease.Stored{}), 7, second), lease.ErrLost)
	// No ref can be below another, and only the server knows.
	err := w.write(held, 7, second, git.Update{Ref: prefix + "/issues/1/below", To: first})
	w.equal(fmt.Sprintf("a push with one impossible ref is rejected (%v)", err), errors.As(err, new(*git.Rejection)), true)
	w.equal("the branch", w.tip(branch), first)
	w.equal("the record", w.record(s).Beats, 1)
}
