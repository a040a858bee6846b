package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var tenfold = flag.Bool("tenfold", false, "run each benchmark at ten times its usual size")

func sized(usual int) int {
	if *tenfold {
		return 10 * usual
	}
	return usual
}

var latencies = []time.Duration{0, 100 * time.Millisecond}

// benchAgent changes one file at once, or asks a question if the issue says so.
const benchAgent = `: > "$OUT/began"
case $(cat) in
*"Ask first."*) echo '{"outcome": "blocked", "summary": "Unsure.", "question": "Which one?"}' ;;
*) echo $$ > work.txt; echo '{"outcome": "done", "summary": "Did it.", "usd": 0.25}' ;;
esac`

var meter = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binDir, "meter")
	return path, exec.Command("go", "build", "-o", path, "./testdata/meter").Run()
})

// rig is a trial whose processes are measured. Its methods take the benchmark that is running.
type rig struct {
	*trial
	latency time.Duration
}

// newRig makes a board of the given issues, which are lines of YAML.
func newRig(b testing.TB, config string, issues ...string) *rig {
	tr := newTrialOn(b, "repo: acme/shop\nfields: {Status: [Backlog, Todo, In Progress, In Review, Done], Priority: [Urgent, High, Low]}\n"+
		"issues:\n  - "+strings.Join(issues, "\n  - "), "limits: {day: {sessions: 100000, usd: 1000000}}\n"+config, benchAgent)
	return &rig{trial: tr}
}

func cards(count int, fields string) string {
	return fmt.Sprintf("{count: %d, title: Checkout fails, labels: [backend], %s}", count, fields)
}

func finished(count int) string { return cards(count, "status: Done, state: closed") }

func check(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// figures are one run's measurements, by unit.
type figures map[string]float64

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// measure runs cmd, which must succeed and print want.
func (r *rig) measure(b testing.TB, cmd *exec.Cmd, want string) figures {
	b.Helper()
	program, err := meter()
	check(b, err)
	cmd.Path, cmd.Args = program, append([]string{program, r.out("meter"), cmd.Path}, cmd.Args[1:]...)
	r.act("quota", "1000000000")
	r.act("latency", r.latency.String())
	before, gitBefore := r.hub.Traffic()
	out, err := cmd.CombinedOutput()
	after, gitAfter := r.hub.Traffic()
	r.act("latency", "0s")
	if err != nil || !bytes.Contains(out, []byte(want)) {
		b.Fatalf("%s: %v; want %q in\n%.2000s", cmd.Args[2:], err, want, out)
	}

	text, err := os.ReadFile(r.out("meter"))
	check(b, err)
	var began, peak int64
	var wall, cpu time.Duration
	_, err = fmt.Sscan(string(text), &began, &wall, &cpu, &peak)
	check(b, err)
	f := figures{"wall-ms": ms(wall), "cpu-ms": ms(cpu), "peak-MiB": float64(peak) / (1 << 20)}
	if after.Requests > before.Requests {
		f["requests"], f["points"] = float64(after.Requests-before.Requests), float64(after.Points-before.Points)
	}
	if gitAfter > gitBefore {
		f["git-requests"] = float64(gitAfter - gitBefore)
	}
	if agent, err := os.Stat(r.out("began")); err == nil && agent.ModTime().UnixNano() > began {
		f["agent-ms"] = ms(agent.ModTime().Sub(time.Unix(0, began)))
	}
	return f
}

func (r *rig) run(b testing.TB, want string, args ...string) figures {
	b.Helper()
	return r.measure(b, r.hb("a", args...), want)
}

// other is a command that runs where hb would, with the outside programs on its PATH.
func (r *rig) other(b testing.TB, args ...string) *exec.Cmd {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		b.Skip("needs the outside programs: run .ci/bench")
	}
	cmd := r.hb("a")
	cmd.Path, cmd.Args = "/usr/bin/env", append([]string{"env"}, args...)
	cmd.Env = append(cmd.Env, "PATH="+filepath.Join(tools, "bin")+":/usr/bin:/bin")
	return cmd
}

// atEachLatency runs f as a benchmark for each.
func (r *rig) atEachLatency(b *testing.B, f func(*testing.B)) {
	for _, r.latency = range latencies {
		b.Run(fmt.Sprint("rtt=", r.latency), f)
	}
	r.latency = 0
}

// medians reports and returns each figure's median over the benchmark's runs.
func medians(b *testing.B, run func() figures) figures {
	runs := map[string][]float64{}
	for b.Loop() {
		for unit, value := range run() {
			runs[unit] = append(runs[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	middle := figures{}
	for unit, values := range runs {
		slices.Sort(values)
		middle[unit] = values[len(values)/2]
		b.ReportMetric(middle[unit], unit)
	}
	return middle
}

// compare reports f's wall time as a multiple of base's, unless -bench has left that one out.
func (f figures) compare(b *testing.B, unit string, base figures) {
	if base != nil {
		b.ReportMetric(f["wall-ms"]/base["wall-ms"], unit)
	}
}
