package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/heartbeat/journal"
	"hb/internal/job"
	"hb/internal/state"
)

// fastImport writes into the repository as GitHub has it.
func (r *rig) fastImport(b testing.TB, stream string) {
	cmd := exec.Command("git", "fast-import", "--quiet")
	cmd.Dir, cmd.Env, cmd.Stdin = r.hub.RepoDir(r.board.Repo), r.env, strings.NewReader(stream)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	r.git("pack-refs", "--all") // as a server's upkeep would
}

// commitHistory adds n commits to main, each with a new file.
func (r *rig) commitHistory(b testing.TB, n int) {
	var stream strings.Builder
	stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter x <x@x> %d +0000\ndata 0\nM 644 inline %d/%d/%d\ndata <<E\n%[4]d\nE\n", time.Now().Unix(), i/2000, i/100, i)
	}
	r.fastImport(b, stream.String())
}

// BenchmarkWorkspace takes a new workspace's cost to be how much later the agent
// starts in a large repository than in one with a single file.
func BenchmarkWorkspace(b *testing.B) {
	small, large := newRig(b, "", finished(1)), newRig(b, "", finished(1))
	large.commitHistory(b, sized(20_000))
	small.work(b)
	large.work(b)
	tree := filepath.Join(large.dir, "worktree")
	large.atEachLatency(b, func(b *testing.B) {
		small.latency = large.latency
		medians(b, func() figures {
			add := exec.Command("git", "worktree", "add", "-q", "--detach", tree, "main")
			add.Dir, add.Env = large.hub.RepoDir(large.board.Repo), large.env
			theirs := large.measure(b, add, "")["wall-ms"]
			f := large.work(b)
			f["workspace-ms"] = f["agent-ms"] - small.work(b)["agent-ms"]
			f["worktree-ms"], f["x-worktree"] = theirs, f["workspace-ms"]/theirs
			large.git("worktree", "move", tree, filepath.Join(b.TempDir(), "kept")) // deleting would slow the next checkout
			return f
		})
	})
}

// remember gives the first issues a record each and fills the log, both spread over the last four weeks.
func (r *rig) remember(b testing.TB, lines, records int) {
	at := func(i, of int) time.Time {
		return time.Now().Add(-28 * 24 * time.Hour / time.Duration(of) * time.Duration(of-i))
	}
	var stream strings.Builder
	for i := range records {
		session := job.Session{Run: fmt.Sprint("run-", i), Persona: "backend", Harness: "command", Started: at(i, records), Outcome: job.Done, Seconds: 60}
		body, err := json.Marshal(job.Record{Version: job.RecordVersion, Beats: 1, Sessions: []job.Session{session}, Column: "Done", Touched: session.Started})
		check(b, err)
		fmt.Fprintf(&stream, "commit refs/hb/issues/%d\ncommitter hb <hb@invalid> %d +0000\ndata <<E\nhb record\n\n%s\nE\n", i+1, session.Started.Unix(), body)
	}
	r.fastImport(b, stream.String())

	path := state.Dir(filepath.Join(r.dir, "state-a")).Log()
	check(b, state.WriteFile(path, nil))
	file, err := os.Create(path)
	check(b, err)
	log := bufio.NewWriter(file)
	for i := range lines {
		check(b, json.NewEncoder(log).Encode(journal.Entry{
			Time: at(i, lines), Run: fmt.Sprint("run-", i), Repo: r.board.Repo, Issue: i%records + 1,
			Title: "Checkout fails", Persona: "backend", Harness: "command", Outcome: job.Done, Summary: "Did it.", Seconds: 60,
		}))
	}
	check(b, log.Flush())
	check(b, file.Sync())
	check(b, file.Close())
}

// BenchmarkHistory runs each command with a long past, and in turn with 100 log lines and 100 records, which gives x-short.
func BenchmarkHistory(b *testing.B) {
	records := sized(5000)
	short, long := newRig(b, "", finished(records)), newRig(b, "", finished(records))
	short.remember(b, 100, 100)
	long.remember(b, sized(1_000_000), records)
	short.work(b)
	long.work(b)
	long.atEachLatency(b, func(b *testing.B) {
		short.latency = long.latency
		short.rest()
		long.rest()
		both := func(name string, run func(*testing.B, *rig) figures) {
			b.Run(name, func(b *testing.B) {
				medians(b, func() figures {
					f := run(b, long)
					f["x-short"] = f["wall-ms"] / run(b, short)["wall-ms"]
					return f
				})
			})
		}
		both("idle", func(b *testing.B, r *rig) figures { return r.idle(b) })
		both("status", func(b *testing.B, r *rig) figures { return r.run(b, "sessions", "status") })
		both("history", func(b *testing.B, r *rig) figures { return r.run(b, "backend", "status", "--history") })
		both("worked", func(b *testing.B, r *rig) figures { return r.work(b) })
	})
}

// startLongThread queues an issue with n comments, of which every other one is a stranger's.
func (r *rig) startLongThread(b testing.TB, n int) {
	check(b, os.WriteFile(filepath.Join(r.dir, "agent.sh"), []byte(`cat > "$OUT/prompt"; `+benchAgent), 0o644))
	number := r.queue(b)
	for i := 1; i <= n; i++ {
		login := []string{"stranger", "owner"}[i%2]
		_, err := r.hub.Act(login, "comment", number, fmt.Sprintf("Remark %d by %s. %s", i, login, strings.Repeat("Some words. ", 40)))
		check(b, err)
		r.act("advance", "10s")
	}
}

func (r *rig) prompt(b testing.TB) string {
	prompt, err := os.ReadFile(r.out("prompt"))
	check(b, err)
	return string(prompt)
}

func BenchmarkLongThread(b *testing.B) {
	r := newRig(b, "", finished(1))
	r.work(b)
	r.atEachLatency(b, func(b *testing.B) {
		medians(b, func() figures {
			r.rest()
			r.startLongThread(b, sized(2000))
			f := r.run(b, `"outcome":"done"`, "beat", "--json")
			f["prompt-KiB"] = float64(len(r.prompt(b))) / 1024
			return f
		})
	})
}

func TestLongThread(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", finished(1))
	r.startLongThread(t, 2000)
	r.settle("a", false)
	prompt := r.prompt(t)
	for _, want := range []string{"Checkout is down", "Mend it.", "Remark 1999 by owner", "1900 comments from the start", "50 comments by people without write access"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("the prompt lacks %q; it ends in\n%s", want, prompt[max(0, len(prompt)-3000):])
		}
	}
	if len(prompt) > 110_000 || strings.Contains(prompt, "by stranger") {
		t.Errorf("the prompt has %d bytes, and %d remarks by a stranger", len(prompt), strings.Count(prompt, "by stranger"))
	}
}
