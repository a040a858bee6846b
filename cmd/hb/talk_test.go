package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hb/cmd/hb/internal/talk"
	"hb/internal/sim/hub"
	"hb/internal/state"
)

// talk runs `hb talk COMMAND acme/shop/1 ARGS...`, and may be called from any goroutine.
func (tr *trial) talk(command string, args ...string) []byte {
	out, err := tr.hb("a", append([]string{"talk", command, "acme/shop/1"}, args...)...).CombinedOutput()
	if err != nil {
		tr.t.Errorf("talk %s: %v\n%s", command, err, out)
	}
	return out
}

func (tr *trial) texts(command string, args ...string) (texts []string) {
	var messages []talk.Message
	if err := json.Unmarshal(tr.talk(command, append(args, "--json")...), &messages); err != nil {
		tr.t.Error(err)
	}
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func (tr *trial) talkFile(name string) string {
	return filepath.Join(tr.dir, "state-a/talk/"+hub.Host+"+acme+shop+1", name)
}

func (tr *trial) wantPosted(want []string) {
	tr.t.Helper()
	var posted []string
	for _, c := range tr.hub.State().Issues[0].Comments {
		posted = append(posted, c.Body[strings.LastIndexByte(c.Body, '\n')+1:])
	}
	if !slices.Equal(posted, want) {
		tr.t.Errorf("the issue has %q, want %q", posted, want)
	}
}

func TestTalkInOneOrder(t *testing.T) {
	t.Parallel()
	const agents = 8
	each := thorough(100, 10)
	tr := newTrial(t, "", "Discuss.")
	for n := range agents {
		tr.talk("start", "--as", fmt.Sprint("a", n))
	}
	heard := make([][]string, agents)
	var all sync.WaitGroup
	for n := range agents {
		all.Go(func() {
			for i := range each {
				tr.talk("send", "--as", fmt.Sprint("a", n), "-m", fmt.Sprintf("a%d says %d", n, i))
				if i%10 == 0 {
					heard[n] = append(heard[n], tr.texts("recv", "--as", fmt.Sprint("a", n))...)
				}
			}
		})
	}
	all.Wait()
	log := tr.texts("log")
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(log)))); len(log) != agents*each || distinct != len(log) {
		t.Fatalf("the log has %d messages, %d of them distinct; want %d", len(log), distinct, agents*each)
	}
	for n := range agents {
		name := fmt.Sprint("a", n)
		others := slices.DeleteFunc(slices.Clone(log), func(text string) bool { return strings.HasPrefix(text, name) })
		if got := slices.Concat(heard[n], tr.texts("recv", "--as", name)); !slices.Equal(got, others) {
			t.Errorf("%s read %q, want %q", name, got, others)
		}
	}
	// Nothing but the senders' own background process delivers them.
	tr.eventually("all are posted", func() bool {
		return len(tr.hub.State().Issues[0].Comments) >= len(log) && !state.Locked(tr.talkFile("courier.lock"))
	})
	tr.wantPosted(log)
}

func TestTalkThroughOutageAndKills(t *testing.T) {
	slow(t)
	t.Parallel()
	tr := newTrial(t, "", "Discuss.")
	tr.talk("start", "--as", "claude")
	// With the lock held, the test's own processes are the only couriers.
	unlock, err := state.TryLock(tr.talkFile("courier.lock"))
	tr.must(err)
	tr.act("down", "on")
	var want []string
	for i := range 8 {
		want = append(want, fmt.Sprint("message ", i))
		tr.talk("send", "--as", "claude", "-m", want[i])
	}
	unlock()
	if out, err := tr.hb("a", "talk", "flush", "acme/shop/1").CombinedOutput(); err == nil || !strings.Contains(string(tr.talk("status")), "8 unsent") {
		t.Fatalf("a flush during the outage printed %s", out)
	}
	tr.act("down", "off")

	for _, moment := range []int32{1, 2, 3, 4} { // before and after a write, in turn
		courier, started := tr.hb("a", "talk", "flush", "acme/shop/1", "--background"), make(chan bool)
		var seen atomic.Int32
		tr.hub.OnWrite(func(w hub.Write) {
			<-started
			if seen.Add(1) == moment {
				_ = courier.Process.Kill()
				w.Drop()
			}
		})
		tr.must(courier.Start())
		close(started)
		if courier.Wait() == nil {
			t.Fatalf("the courier was not killed at moment %d", moment)
		}
	}
	tr.hub.OnWrite(nil)
	tr.talk("flush")
	tr.wantPosted(want)
}

// converse stores n messages as if they had been delivered.
func (tr *trial) converse(n int) {
	messages := make([]talk.Message, n)
	for i := range messages {
		messages[i] = talk.Message{Seq: i + 1, Time: time.Now(), From: "codex", Text: strings.Repeat("Some words. ", 40)}
	}
	tr.must(state.Lines[talk.Message](tr.talkFile("messages.jsonl")).Append(messages...))
	stored, err := os.Stat(tr.talkFile("messages.jsonl"))
	tr.must(err)
	tr.must(os.WriteFile(tr.talkFile("sent.json"), fmt.Appendf(nil, `{"offset":%d}`, stored.Size()), 0o600))
}

// BenchmarkTalk times whole processes on a conversation of 10,000 delivered messages.
func BenchmarkTalk(b *testing.B) {
	tr := &rig{trial: newTrial(b, "", "Discuss.")}
	tr.talk("start", "--as", "claude")
	tr.converse(sized(10_000))
	tr.talk("start", "--as", "claude")
	tr.talk("start", "--as", "codex")

	// Between two turns the background process finishes, so each send pays for starting one.
	timed := func(name string, before func(), command string, args ...string) {
		b.Run(name, func(b *testing.B) {
			medians(b, func() figures {
				before()
				tr.talk("flush")
				time.Sleep(20 * time.Millisecond)
				return tr.run(b, "", append([]string{"talk", command, "acme/shop/1"}, args...)...)
			})
		})
	}
	timed("send", func() {}, "send", "--as", "claude", "-m", "Hello.")
	timed("recv", func() { tr.talk("send", "--as", "claude", "-m", "Hello.") }, "recv", "--as", "codex")
	timed("log", func() {}, "log", "--last", "10")
	b.Run("wake", func(b *testing.B) { // from the time stored in the message until the waiter has printed it
		medians(b, func() figures {
			tr.talk("recv", "--as", "codex")
			waiter := tr.hb("a", "talk", "wait", "acme/shop/1", "--as", "codex", "--json")
			out, err := waiter.StdoutPipe()
			tr.must(err)
			tr.must(waiter.Start())
			time.Sleep(100 * time.Millisecond)
			var sending sync.WaitGroup
			sending.Go(func() { tr.talk("send", "--as", "claude", "-m", "Wake up.") })
			var got []talk.Message
			tr.must(json.NewDecoder(bufio.NewReader(out)).Decode(&got))
			late := time.Since(got[0].Time)
			tr.must(waiter.Wait())
			sending.Wait()
			return figures{"wall-ms": ms(late)}
		})
	})
	tr.talk("flush")
}
