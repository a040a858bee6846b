package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// unruly is a world with one issue and an agent that misbehaves.
type unruly struct {
	*world
	t *testing.T
}

func newUnruly(t *testing.T, config, agent string) unruly {
	t.Helper()
	w, err := newWorld(t.TempDir(), "repo: acme/shop\nissues: [{title: Unruly, labels: [backend], status: Todo}]\n"+
		"fields: {Status: [Todo, In Progress, In Review, Done]}\n")
	u := unruly{w, t}
	u.check(err)
	t.Cleanup(func() { u.check(w.close()) })
	u.check(w.configure(config))
	u.check(os.WriteFile(filepath.Join(w.dir, "agent.sh"), []byte(agent), 0o644))
	return u
}

func (u unruly) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// beat runs one, and returns the most memory that hb or its supervisor was seen to hold, on Linux.
func (u unruly) beat() (peakKiB int) {
	u.t.Helper()
	env, err := bareEnv(u.dir)
	u.check(err)
	var out bytes.Buffer
	cmd := exec.Command(filepath.Join(binDir, "hb"), "beat")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Join(u.dir, "repo"), slices.Concat(env, u.env), &out, &out
	u.check(cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				u.t.Fatalf("%v: %s", err, &out)
			}
			return peakKiB
		case <-time.After(20 * time.Millisecond):
			peakKiB = max(peakKiB, highWater(fmt.Sprint(cmd.Process.Pid)))
		}
	}
}

// highWater reads /proc, because a child's rusage starts from that of the test that forked it.
func highWater(pid string) (kib int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // it may have ended
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		_, _ = fmt.Sscan(rest, &kib)
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			kib = max(kib, highWater(child))
		}
	}
	return kib
}

// parked checks that the issue has that many comments, and that the last alone calls for a person.
func (u unruly) parked(comments int) {
	u.t.Helper()
	var page strings.Builder
	show(&page, u.hub.State(), u.board.Repo, []string{"1"})
	head := fmt.Sprintf(`#1 open "In Progress" labels=agent-blocked,backend comments=%d`+"\n", comments)
	if text := page.String(); !strings.HasPrefix(text, head) || strings.Count(text, "@owner") != 1 || len(text) > 10_000 {
		u.t.Errorf("the issue is not parked with one clear comment:\n%.3000s", text)
	}
}

func TestAFloodOfOutputFillsNeitherMemoryNorDisk(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	floods := map[string]string{"one line": `head -c 200000000 /dev/zero | tr '\0' x`}
	if os.Getenv("HB_TEST_TOOLS") != "" {
		floods["one line of errors"] = floods["one line"] + " >&2"
		floods["open braces"] = `head -c 200000000 /dev/zero | tr '\0' '{'`
		floods["many lines"] = `yes "$(printf %01000d 0)" | head -c 200000000`
	}
	for name, flood := range floods {
		t.Run(name, func(t *testing.T) {
			u := newUnruly(t, "limits: {session: {time: 1m}, issue: {failures: 1}}\n", flood+"; exit 1\n")
			peak, disk := u.beat(), int64(0)
			u.check(filepath.Walk(filepath.Join(u.dir, "state"), func(_ string, info fs.FileInfo, err error) error {
				if err == nil {
					disk += info.Size()
				}
				return err
			}))
			t.Logf("%d MiB of memory, %d MiB of disk", peak>>10, disk>>20)
			if peak == 0 || peak > 50<<10 || disk > 50<<20 {
				t.Error("want both under 50 MiB")
			}
			u.parked(1)
		})
	}
}

func TestAnIssueThatAlwaysFailsGetsThreeSessions(t *testing.T) {
	t.Parallel()
	beats := 20
	if os.Getenv("HB_TEST_TOOLS") != "" {
		beats = 1000
	}
	u := newUnruly(t, "", "echo session >> $OUT/runs; exit 1\n")
	for range beats {
		u.beat()
		_, err := u.hub.Act("owner", "advance", "15m")
		u.check(err)
	}
	runs, err := os.ReadFile(filepath.Join(u.dir, "out/runs"))
	u.check(err)
	if n := bytes.Count(runs, []byte("\n")); n != 3 {
		t.Errorf("%d beats started %d sessions", beats, n)
	}
	u.parked(3)
}
