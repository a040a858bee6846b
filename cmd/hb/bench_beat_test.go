package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"hb/internal/sim/hub"
	"hb/internal/sim/model"
)

// BenchmarkIdle has nothing to do on a board where 20 pull requests wait for a
// review and 10 questions for an answer. Each alternative's x-hb is its time over hb's.
func BenchmarkIdle(b *testing.B) {
	for _, usual := range []int{100, 1000, 50_000} {
		items, waiting := sized(usual), sized(30)
		b.Run(fmt.Sprint("items=", items), func(b *testing.B) {
			r := newRig(b, "triage: {enabled: true}\n", finished(items-items/10-waiting), cards(items/10, "status: Backlog"),
				cards(waiting*2/3, "status: Todo"), cards(waiting/3, "status: Todo, body: Ask first."))
			r.run(b, `"worked"`, "beat", "--json", "--max", strconv.Itoa(waiting))
			r.rest()
			r.atEachLatency(b, func(b *testing.B) {
				var ours figures
				b.Run("hb", func(b *testing.B) { ours = medians(b, func() figures { return r.idle(b) }) })
				rival := func(name string, run func(*testing.B) figures) {
					b.Run(name, func(b *testing.B) {
						run(b)
						medians(b, func() figures { return run(b) }).compare(b, "x-hb", ours)
					})
				}
				rival("gh", func(b *testing.B) figures { return r.picker(b, "idle") })
				if usual == 1000 {
					rival("gh-unfiltered", func(b *testing.B) figures { return r.picker(b, "idle", "unfiltered") })
					rival("claude", r.hosted)
				}
			})
		})
	}
}

// rest lets hb see its own last writes, as the beats after a job do.
func (r *rig) rest() {
	r.act("advance", "15m")
	r.settle("a", false)
	r.act("advance", "15m")
	r.settle("a", false)
}

func (r *rig) idle(b *testing.B) figures { return r.run(b, `"idle"`, "beat", "--json") }

func (r *rig) picker(b *testing.B, want string, args ...string) figures {
	script, err := filepath.Abs("testdata/picker.sh")
	check(b, err)
	return r.measure(b, r.other(b, append([]string{"sh", script}, args...)...), want+"\n")
}

// hosted is the least that a heartbeat inside Claude Code can do: one tool call, which does nothing, and a reply.
func (r *rig) hosted(b *testing.B) figures {
	cmd := r.other(b, "claude", "-p", "Run the heartbeat.", "--allowedTools", "Bash")
	scripted, latency := &model.Server{}, r.latency
	scripted.Play(model.Step{Verb: model.Shell, Arg: "true"}, model.Step{Verb: model.Say, Arg: "Nothing to do."})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		time.Sleep(latency)
		scripted.ServeHTTP(w, req)
	}))
	defer server.Close()
	env, err := model.Home("claude", filepath.Join(r.dir, "home"), server.URL)
	check(b, err)
	cmd.Env = append(append(cmd.Env, env...), "HTTP_PROXY=", "http_proxy=", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	f := r.measure(b, cmd, "Nothing to do.")
	for _, sent := range scripted.Requests() {
		f["model-requests"]++
		f["model-KiB"] += float64(len(sent.Body)) / 1024
	}
	return f
}

// queue puts a new urgent issue last on the board, and returns its number.
func (r *rig) queue(b testing.TB) string {
	number, err := r.hub.Act("owner", "open", "Checkout is down", "Mend it.", "backend")
	check(b, err)
	r.act("move", number, "Todo")
	r.act("priority", number, "Urgent")
	return number
}

// work takes a new urgent issue to a pull request. The pick is over at the first write, which is the lease.
func (r *rig) work(b testing.TB) figures {
	number := r.queue(b)
	before, _ := r.hub.Traffic()
	picked := sync.OnceValue(func() int {
		now, _ := r.hub.Traffic()
		return now.Requests - before.Requests
	})
	r.hub.OnWrite(func(hub.Write) { picked() })
	defer r.hub.OnWrite(nil)
	f := r.run(b, `"branch":"hb/issue-`+number+`","pull":`, "beat", "--json")
	f["pick-requests"] = float64(picked())
	return f
}

// BenchmarkWorked has a warm mirror and an instant agent. A beat straight after
// another job also meets what that job wrote.
func BenchmarkWorked(b *testing.B) {
	r := newRig(b, "", finished(sized(1000)))
	r.commitHistory(b, sized(100))
	r.work(b)
	r.atEachLatency(b, func(b *testing.B) {
		b.Run("after-idle", func(b *testing.B) {
			medians(b, func() figures {
				r.rest()
				return r.work(b)
			})
		})
		b.Run("after-job", func(b *testing.B) { medians(b, func() figures { return r.work(b) }) })
	})
}

// BenchmarkPick has the one urgent issue last among the Todo items.
func BenchmarkPick(b *testing.B) {
	half := sized(10_000) / 2
	r := newRig(b, "", cards(half, "status: Todo"), cards(half, "status: Todo, priority: Low"))
	r.work(b)
	r.atEachLatency(b, func(b *testing.B) {
		b.Run("beat", func(b *testing.B) { medians(b, func() figures { return r.work(b) }) })
		urgent := r.queue(b)
		defer r.act("close", urgent)
		var ours figures
		b.Run("dry-run", func(b *testing.B) {
			ours = medians(b, func() figures { return r.run(b, `"issue":`+urgent+",", "beat", "--dry-run", "--json") })
		})
		b.Run("gh", func(b *testing.B) {
			medians(b, func() figures { return r.picker(b, urgent) }).compare(b, "x-hb", ours)
		})
	})
}
