package git

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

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

// newMirror makes an empty mirror of the repository at url.
func newMirror(t testing.TB, url string) *Mirror {
	m := NewMirror(filepath.Join(t.TempDir(), "mirror.git"), url, nil)
	check(m.Create())
	return m
}

// importRecords has git write n similar commits into one pack, each under refs/records/.
func importRecords(t testing.TB, m *Mirror, n int) {
	var script strings.Builder
	for i := range n {
		fmt.Fprintf(&script, "commit refs/records/%d\ncommitter a <a@b> %d +0000\ndata <<END\nrecord\n\n%s%[1]d\nEND\n", i, 1000+i, strings.Repeat("the same words ", 50))
	}
	must(m.Feed(t.Context(), script.String(), "-c", "core.fsync=none", "fast-import", "--quiet"))
}

func TestWrittenCommitIsGitsOwn(t *testing.T) {
	ctx, m, when := t.Context(), newMirror(t, ""), time.Unix(1700000000, 0)
	id := must(m.WriteMessage("two\nlines \n\nbody\n\nparent x\n", when))
	check(m.Set(ctx, Update{Ref: "refs/a", To: id}))
	must(m.Run(ctx, "mktree")) // fsck alone wants a file for the empty tree
	must(m.Run(ctx, "fsck", "--strict"))

	commit := must(m.Commit(ctx, id))
	equal(t, "subject", commit.Subject(), must(m.Run(ctx, "log", "--format=%s", id)))
	equal(t, "body", commit.Body(), must(m.Run(ctx, "log", "--format=%b", id)))
	equal(t, "time", commit.Time, when)
	equal(t, "parents", len(commit.Parents), 0)
}

func TestReadingWhatIsNotThere(t *testing.T) {
	ctx, m := t.Context(), newMirror(t, "")
	equal(t, "a missing ref", must(m.Ref("refs/heads/none")), "")
	for _, id := range []string{"", "main", strings.Repeat("a", 40)} {
		if _, err := m.Commit(ctx, id); err == nil {
			t.Errorf("read a commit %q", id)
		}
	}

	blob := must(m.Feed(ctx, "text", "hash-object", "-w", "--stdin"))
	must(m.Run(ctx, "update-ref", "refs/blob", blob))
	_, err := m.Commit(ctx, blob)
	equal(t, "a blob is no commit", errors.Is(err, ErrNotCommit), true)
	equal(t, "tips", len(must(m.Tips(ctx, "refs/"))), 0)

	_, err = NewMirror(filepath.Join(t.TempDir(), "none"), "", nil).Ref("refs/a")
	equal(t, "a missing mirror is an error", errors.Is(err, os.ErrNotExist), true)

	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err = m.Commits(ended, blob)
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestLeftoversOfGitAreIgnored(t *testing.T) {
	ctx, m := t.Context(), newMirror(t, "")
	importRecords(t, m, 150)
	id := must(m.Ref("refs/records/1"))
	for name, content := range map[string]string{
		"refs/records/1.lock": "", "refs/records/2.lock": id + "\n", "refs/records/empty": "",
		"objects/pack/pack-" + id + ".pack": "PACK", "objects/pack/tmp_idx_1": "",
	} {
		check(os.WriteFile(filepath.Join(m.Dir, name), []byte(content), 0o600))
	}
	equal(t, "tips", len(must(m.Tips(ctx, "refs/records/"))), 150)
}

func TestDamagedIndexIsAnError(t *testing.T) {
	m := newMirror(t, "")
	importRecords(t, m, 150)
	path := must(filepath.Glob(filepath.Join(m.Objects(), "pack/*.idx")))[0]
	whole := must(os.ReadFile(path))
	for _, size := range []int{0, 100, 2000} {
		check(errors.Join(os.Remove(path), os.WriteFile(path, whole[:size], 0o600)))
		if _, err := m.Tips(t.Context(), "refs/"); err == nil {
			t.Errorf("read an index cut to %d bytes", size)
		}
	}
}

func TestThousandsOfRecordsThroughFetchAndRepack(t *testing.T) {
	const n = 2000
	ctx, remote := t.Context(), newMirror(t, "")
	importRecords(t, remote, n)
	m := newMirror(t, remote.Dir)
	equal(t, "before the fetch", len(must(m.Tips(ctx, "refs/records/"))), 0)
	verify := func(when string) {
		tips := must(m.Tips(ctx, "refs/records/"))
		equal(t, when, len(tips), n)
		for ref, commit := range tips {
			if !strings.HasSuffix(commit.Body(), " "+filepath.Base(ref)+"\n") {
				t.Fatalf("%s: %s has the message %q", when, ref, commit.Message)
			}
		}
	}
	must(m.Run(ctx, "config", "core.fsync", "none")) // for speed
	check(m.Fetch(ctx, "refs/records/*"))
	verify("fetched")
	must(m.Run(ctx, "repack", "-adfq"))
	verify("repacked as deltas")

	newer := must(m.WriteMessage("newer\n", time.Now()))
	check(m.Set(ctx, Update{Ref: "refs/records/7", To: newer}, Update{Ref: "refs/records/8"}))
	equal(t, "a packed ref that moved", must(m.Ref("refs/records/7")), newer)
	equal(t, "a packed ref that was deleted", must(m.Ref("refs/records/8")), "")
}

func TestReadingWhileGitPacks(t *testing.T) {
	ctx, m := t.Context(), newMirror(t, "")
	importRecords(t, m, 150)
	packing, done := context.WithCancel(ctx)
	var packer sync.WaitGroup
	defer packer.Wait()
	packer.Go(func() {
		defer done()
		for i := range 20 {
			check(m.Set(ctx, Update{Ref: "refs/records/1", To: must(m.WriteMessage(fmt.Sprintln(i), time.Now()))}))
			must(m.Run(ctx, "pack-refs", "--all"))
			must(m.Run(ctx, "repack", "-adq", "--keep-unreachable"))
		}
	})
	for packing.Err() == nil {
		tips, err := m.Tips(ctx, "refs/records/")
		if err != nil || len(tips) != 150 {
			t.Fatalf("%d tips, %v", len(tips), err)
		}
		if _, err := m.Commit(ctx, must(m.Ref("refs/records/1"))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOverlayBorrowsAndLeavesTheOriginal(t *testing.T) {
	ctx, m := t.Context(), newMirror(t, "")
	importRecords(t, m, 150)
	loose := must(m.WriteMessage("loose\n", time.Now()))
	check(m.Set(ctx, Update{Ref: "refs/records/loose", To: loose}))

	overlay := m.Overlay(filepath.Join(t.TempDir(), "overlay.git"))
	check(overlay.Create())
	equal(t, "git's view", must(overlay.Run(ctx, "for-each-ref")), must(m.Run(ctx, "for-each-ref")))
	equal(t, "tips", len(must(overlay.Tips(ctx, "refs/records/"))), 151)

	own := must(overlay.WriteMessage("own\n", time.Now()))
	check(overlay.Set(ctx, Update{Ref: "refs/records/loose", To: own}))
	must(m.Run(ctx, "repack", "-adq"))
	equal(t, "after the original's repack", must(overlay.Commit(ctx, loose)).Subject(), "loose")
	equal(t, "its own", must(overlay.Tips(ctx, "refs/"))["refs/records/loose"].Subject(), "own")
	equal(t, "the original's ref", must(m.Ref("refs/records/loose")), loose)
	if _, err := m.Commit(ctx, own); err == nil {
		t.Error("the overlay wrote to the original")
	}
}

func TestCommitsAgreeWithAncestry(t *testing.T) {
	for name, date := range map[string]func(i int) int{
		"rising dates":    func(i int) int { return 1000 + i },
		"one date":        func(int) int { return 1000 },
		"a few too early": func(i int) int { return 1000 + i - 500*(i%17/16) },
	} {
		t.Run(name, func(t *testing.T) {
			const n = 60
			ctx, m, random := t.Context(), newMirror(t, ""), rand.New(rand.NewPCG(1, 2))
			var script strings.Builder
			for i := 1; i <= n; i++ {
				fmt.Fprintf(&script, "commit refs/heads/%d\nmark :%[1]d\ncommitter a <a@b> %d +0000\ndata <<END\n%[1]d\nEND\n", i, date(i))
				if i > 1 && i != 20 { // the others are roots
					fmt.Fprintf(&script, "from :%d\n", max(1, i-1-random.IntN(4)))
				}
				if i > 9 && i%3 == 0 {
					fmt.Fprintf(&script, "merge :%d\n", i-5-random.IntN(4))
				}
			}
			must(m.Feed(ctx, script.String(), "fast-import", "--quiet"))
			ids, history := make([]string, n), map[string][]string{}
			for i := range ids {
				ids[i] = must(m.Ref(fmt.Sprint("refs/heads/", i+1)))
				history[ids[i]] = strings.Fields(must(m.Run(ctx, "rev-list", ids[i])))
			}

			for range 150 {
				head, a, b := ids[random.IntN(n)], ids[random.IntN(n)], ids[random.IntN(n/2)]
				equal(t, "holds", must(m.Holds(ctx, a, head)), slices.Contains(history[a], head))
				var got []string
				for _, commit := range must(m.Commits(ctx, head, a, b)) {
					if slices.ContainsFunc(commit.Parents, func(id string) bool { return slices.Contains(got, id) }) {
						t.Errorf("commit %s comes after its parent", commit.Subject())
					}
					got = append(got, commit.ID)
				}
				want := slices.DeleteFunc(slices.Clone(history[head]), func(id string) bool {
					return slices.Contains(history[a], id) || slices.Contains(history[b], id)
				})
				slices.Sort(got)
				slices.Sort(want)
				equal(t, "commits", fmt.Sprintf("%.7s", got), fmt.Sprintf("%.7s", want))
			}
		})
	}
}
