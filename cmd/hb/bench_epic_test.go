package main

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hb/internal/sim/hub"
)

// epicAgent splits the first issue into ten parts with two diamonds.
const epicAgent = `if [ $HB_ISSUE-$HB_REASON = 1-new ]; then
	echo "session split" >> "$OUT/steps"
	for after in '' 1 1 2,3 4 5 5 6,7 8 9; do
		parts="$parts${parts:+,}{\"title\": \"Part\", \"body\": \"Do it.\", \"persona\": \"backend\", \"after\": [$after]}"
	done
	echo "{\"outcome\": \"split\", \"summary\": \"Ten.\", \"subtasks\": [$parts]}"
	exit
fi
` + partAgent

// BenchmarkEpic goes from filing to ten reviewed pull requests with no human act, and then lands them with one.
func BenchmarkEpic(b *testing.B) {
	medians(b, func() figures {
		const board = "{repo: acme/shop, fields: {Status: [Todo, In Progress, In Review, Done]}, issues: [{title: Epic, status: Todo}]}"
		r := &rig{trial: newTrialOn(b, board, "review: ceo\nverify: 'true'\n", epicAgent)}
		f := figures{}
		r.beatUntil(b, f, "night", func() bool { return strings.Contains(r.records(), `"announced":`) })
		if open := strings.Count(r.shown(), "pull open"); open != 10 {
			b.Fatalf("%d pull requests are open:\n%s", open, r.shown())
		}
		r.act("comment", "1", "/hb merge")
		r.beatUntil(b, f, "morning", func() bool { return strings.HasPrefix(r.shown(), "#1 closed") })
		return f
	})
}

// beatUntil beats once a minute, as cron would, and adds what that costs to f.
func (r *rig) beatUntil(b *testing.B, f figures, name string, done func() bool) {
	var pushes atomic.Int32
	r.hub.OnWrite(func(w hub.Write) {
		if w.After && slices.ContainsFunc(w.Refs, func(ref string) bool { return strings.HasPrefix(ref, "refs/heads/") }) {
			pushes.Add(1)
		}
	})
	earlier := len(r.steps("session "))
	for ; !done(); r.act("advance", "1m") {
		if f[name+"-beats"]++; f[name+"-beats"] > 50 {
			b.Fatalf("the %s never ends:\n%s", name, r.shown())
		}
		beat := r.run(b, `"state"`, "beat", "--json")
		f[name+"-requests"] += beat["requests"]
		f[name+"-cpu-ms"] += beat["cpu-ms"]
	}
	f[name+"-sessions"], f[name+"-pushes"] = float64(len(r.steps("session "))-earlier), float64(pushes.Load())
}
