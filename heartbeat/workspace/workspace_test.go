package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/state"
)

func TestUncollectedWorkOutlivesAKillAndAReader(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.begin()
	w.agent(`echo 1 >a; echo kept >ignored`)
	left := must(w.Enter(w.Context(), w.run.Job))
	w.teammate(branch, `echo 2 >b`)

	w.run.Job.Access = job.Read
	w.begin()
	equal(t, "temp is gone", paths.Missing(left.Temp), true)
	equal(t, "reader", w.agent(`touch n 2>/dev/null || cat a b`), "a\n2")
	work := w.collect()
	equal(t, "reader's work", fmt.Sprint(work.Count, work.Changed, work.Target), "0 1")

	w.run.Job.Access = job.Write
	w.begin()
	equal(t, "writer", w.agent(`cat a b ignored`), "1\n2\nkept")
	equal(t, "target", w.collect().Target, branch)
	equal(t, "author", w.git("log", "-1", "--format=%an", w.run.Work.Head+"^"), `The "Real" Owner`)
}

func TestCell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.site.Repo.Copy = []string{"conf/.env", "absent"}
	w.user(`mkdir conf; echo copied >conf/.env`)
	w.begin()
	check(os.WriteFile(w.Spool(), nil, 0o600))
	check(w.Remember(Memory{Resumes: 2}))
	equal(t, "output", w.agent(`cat conf/.env; echo $HB_REPO $HB_ISSUE; touch $TMPDIR/x ../home/x
		for f in ../spool ../session.json ../../../../../checkout/conf/.env ../../../../../checkout/.git/config; do
			if cat $f || (echo >>$f); then echo open $f; fi 2>/dev/null
		done`), "copied\nacme/shop 7")
	equal(t, "memory", w.Recall().Resumes, 2)
	equal(t, "count", w.collect().Count, 0)
}

func TestCommands(t *testing.T) {
	t.Setenv("REGISTRY_TOKEN", secret)
	w := newWorld(t)
	w.site.Repo.SetupEnv = []string{"REGISTRY_TOKEN"}
	w.site.Repo.Setup = `mkdir deps; cd deps; seq 1100 | xargs touch; seq 9000; echo "token $REGISTRY_TOKEN"`
	w.site.Repo.Verify = `touch 'report [1]'; echo "token $REGISTRY_TOKEN."; false`
	w.begin()
	setup := must(w.Setup(t.Context(), w.run.Job, nil))
	if !setup.Passed || len(setup.Output) > 6100 || strings.Contains(setup.Output, secret) || !strings.Contains(setup.Output, "9000\ntoken ") {
		t.Errorf("setup: %+v", setup)
	}
	w.agent(`echo 1 >n`)
	equal(t, "verify", *must(w.Verify(t.Context(), w.run.Job, nil)), job.Verify{Command: w.site.Repo.Verify, Output: "token ."})
	w.collect()
	equal(t, "files", w.git("ls-tree", "--name-only", w.run.Work.Head), ".gitignore\na\nb\nn")

	w.site.Repo.Verify = `touch late; sleep 60`
	w.site.Config.Limits.Session.Time = 200 * time.Millisecond
	contains(t, must(w.Verify(t.Context(), w.run.Job, nil)).Output, "limits.session.time")

	w.site.Repo.Verify = `touch cut; echo started; sleep 60`
	w.site.Config.Limits.Session.Time = time.Minute
	ctx, cancel := context.WithCancelCause(t.Context())
	_, err := w.Verify(ctx, w.run.Job, onWrite(func() { cancel(job.Asked) }))
	equal(t, "stopped", errors.Is(err, job.Asked), true)
	w.agent(`true`)
	equal(t, "count", w.collect().Count, 1)
}

func TestRewrittenFilesAreNotWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.site.Repo.Setup, w.site.Repo.Verify = `echo setup >a; rm b`, `echo verify >>a`
	w.begin()
	must(w.Setup(t.Context(), w.run.Job, nil))
	w.agent(`grep setup a`)
	equal(t, "after setup", w.collect().Count, 0)
	must(w.Verify(t.Context(), w.run.Job, nil))
	w.agent(`echo 1 >n`)
	w.collect()
	equal(t, "after verify", w.files(), "a:a b:b n:1")
	w.agent(`echo agent >a`)
	must(w.Verify(t.Context(), w.run.Job, nil))
	w.collect()
	equal(t, "after an edit", w.files(), "a:agent a:verify b:b n:1")
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestTidy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.begin()
	w.agent(`echo 1 >a; mkdir ../home/locked; touch ../home/locked/x; chmod 500 ../home/locked`)
	free := func(int) (func(), error) { return func() {}, nil }
	check(w.site.Tidy(t.Context(), time.Hour, free))
	check(w.site.Tidy(t.Context(), 0, func(int) (func(), error) { return nil, state.ErrLocked }))
	equal(t, "freed early", paths.Missing(w.dir), false)

	var unnamed string
	for i := range 51 {
		unnamed = must(w.site.Mirror.Feed(t.Context(), strconv.Itoa(i), "hash-object", "-w", "--stdin"))
		must(w.site.Mirror.Feed(t.Context(), unnamed+"\n", "pack-objects", "-q", "objects/pack/pack"))
	}
	check(w.site.Tidy(t.Context(), 0, free))
	equal(t, "freed", paths.Missing(w.dir), true)
	contains(t, w.git("count-objects", "-v"), "packs: 1\n")
	equal(t, "unnamed object", w.git("cat-file", "-p", unnamed), "50")
	w.begin()
	equal(t, "work", w.agent(`cat a`), "1")
}

// BenchmarkNew compares a new workspace with a worktree, on 20,000 files and commits.
func BenchmarkNew(b *testing.B) {
	w := newWorld(b)
	var history strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&history, "commit refs/heads/big\ncommitter x <x@x> %d +0000\ndata 0\nM 644 inline %d/%d\ndata <<E\n%d\nE\n", i, i/100, i, i)
	}
	w.run.Job.Base = "big"
	remote := git.Repo{Dir: w.site.Mirror.URL}
	must(remote.Feed(b.Context(), history.String(), "fast-import", "--quiet"))
	w.fetch()
	var ours, theirs time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		must(remote.Run(b.Context(), "worktree", "add", "-q", "--detach", b.TempDir(), "big"))
		between := time.Now()
		must(w.site.Open(i).Prepare(b.Context(), w.run))
		theirs, ours = theirs+between.Sub(began), ours+time.Since(between)
	}
	b.ReportMetric(float64(ours)/float64(theirs), "x-worktree")
}
