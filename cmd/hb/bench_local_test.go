package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/heartbeat/outbox"
	"hb/internal/job"
	"hb/internal/sim/hub"
	"hb/internal/state"
)

// BenchmarkLocal runs the commands that need no GitHub, with 10 more personas,
// 20 cards, 1,000 log lines and 100 messages. One that makes a request fails.
func BenchmarkLocal(b *testing.B) {
	r := newRig(b, "triage: {enabled: true}\n", cards(1, "status: Backlog"), finished(100))
	r.remember(b, sized(1000), 100)
	r.work(b)
	r.talk("start", "--as", "claude")
	r.converse(sized(100))
	hb := filepath.Join(r.dir, "repo/.hb")
	for i := range sized(10) {
		check(b, state.WriteFile(fmt.Sprintf("%s/personas/extra-%d/config.yaml", hb, i), []byte("description: Other work\n")))
		check(b, state.WriteFile(fmt.Sprintf("%s/personas/extra-%d/SOUL.md", hb, i), []byte(strings.Repeat("Take care.\n", 100))))
	}
	agent := filepath.Join(r.dir, "writer.md")
	check(b, os.WriteFile(agent, []byte("---\nname: writer\ndescription: Writes\n---\n"+strings.Repeat("Take care.\n", sized(100))), 0o644))
	repo := job.ParseRepo(hub.Host, r.board.Repo)
	card := func(n int) {
		check(b, outbox.Inbox(state.Dir(filepath.Join(r.dir, "state-a")).Queue(repo, "inbox")).Save(job.Draft{
			ID: fmt.Sprint(n, "-a"), Created: time.Now(), Stage: job.Undecided, Ref: job.Ref{Repo: repo, Number: n}, Title: "Checkout fails",
			Action: job.Comment, Actions: []job.Action{job.Comment}, Reply: strings.Repeat("Some words. ", 40),
		}))
	}
	for n := range sized(20) {
		card(n + 1)
	}
	remove := func(path string) func() { return func() { check(b, os.RemoveAll(path)) } }
	before := map[string]func(){
		"unpause":        func() { r.run(b, "", "pause") },
		"persona create": remove(hb + "/personas/docs"),
		"persona import": remove(hb + "/personas/writer"),
		"inbox ignore":   func() { card(1) },
	}
	const talk = "acme/shop/1"
	for _, c := range []struct {
		name string
		args []string
		want string
	}{
		{"--version", nil, "hb"},
		{"--help", nil, "beat"},
		{"completion bash", nil, "hb"},
		{"config get", nil, "acme/shop"},
		{"config set", []string{"slots", "1"}, ""},
		{"persona list", nil, "extra-9"},
		{"persona show", []string{"backend"}, "Servers"},
		{"persona create", []string{"docs", "--description", "Guides", "--no-label"}, "docs"},
		{"persona import", []string{agent, "--no-label"}, "writer"},
		{"skill install", []string{"claude"}, "SKILL.md"},
		{"schedule show", nil, "No schedule"},
		{"pause", nil, "aused"},
		{"unpause", nil, ""},
		{"status --history", nil, "backend"},
		{"sessions", nil, "backend"},
		{"follow", nil, "Did it."},
		{"inbox", nil, "Checkout fails"},
		{"inbox show", []string{"1"}, "Some words."},
		{"inbox edit", []string{"1", "-m", "Fixed."}, "Saved"},
		{"inbox ignore", []string{"1"}, "Ignored"},
		{"talk status", []string{talk}, "claude"},
		{"talk log", []string{talk}, "Some words."},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := medians(b, func() figures {
				if prepare := before[c.name]; prepare != nil {
					prepare()
				}
				return r.run(b, c.want, append(strings.Fields(c.name), c.args...)...)
			})
			if f["requests"]+f["git-requests"] > 0 {
				b.Error("it is not local")
			}
		})
	}
}
