package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"hb/internal/sim/hub"
)

var (
	fleetRunners = flag.Int("fleet.runners", 8, "runners in BenchmarkFleet")
	fleetIssues  = flag.Int("fleet.issues", 40, "issues in BenchmarkFleet")
	fleetSession = flag.Duration("fleet.session", 5*time.Second, "length of each session in BenchmarkFleet")
)

// BenchmarkFleet compares a fleet with one runner. The target is a speedup of 6 with 8 runners.
func BenchmarkFleet(b *testing.B) {
	var one, fleet time.Duration
	for b.Loop() {
		one += drainBoard(b, 1)
		fleet += drainBoard(b, *fleetRunners)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one.Seconds()/float64(b.N), "one-s")
	b.ReportMetric(fleet.Seconds()/float64(b.N), "fleet-s")
	b.ReportMetric(one.Seconds()/fleet.Seconds(), "speedup")
}

// drainBoard times runners, each with an empty state directory of its own, until a new board is done.
func drainBoard(b *testing.B, runners int) time.Duration {
	n := sized(*fleetIssues)
	tr := newTrial(b, "limits: {day: {sessions: 1000, usd: 100000}}\n", slices.Repeat([]string{"Small."}, n)...)
	agent := fmt.Sprintf(`echo "start $(git branch --show-current)" >> "$OUT/steps"
sleep %g
echo work > work.txt
echo '{"outcome": "done", "summary": "Did it.", "usd": 0.25}'`, fleetSession.Seconds())
	tr.must(os.WriteFile(filepath.Join(tr.dir, "agent.sh"), []byte(agent), 0o644))

	began := time.Now()
	var fleet sync.WaitGroup
	for i := range runners {
		fleet.Go(func() {
			if out, err := tr.hb(strconv.Itoa(i), "beat", "--max", strconv.Itoa(n)).CombinedOutput(); err != nil {
				b.Errorf("runner %d: %v\n%s", i, err, out)
			}
		})
	}
	fleet.Wait()
	took := time.Since(began)
	tr.wantWorkedOnce(n)
	return took
}

// The example CronJob's own command lines run here as plain processes.
func TestFleetCronJob(t *testing.T) {
	t.Parallel()
	type container struct{ Command, Args []string }
	var job struct {
		Spec struct {
			JobTemplate struct {
				Spec struct {
					Template struct {
						Spec struct {
							Init       []container `yaml:"initContainers"`
							Containers []container
						}
					}
				}
			} `yaml:"jobTemplate"`
		}
	}
	tr := newTrial(t, "", "Small.")
	manifest, err := os.ReadFile("../../examples/kubernetes/cronjob.yaml")
	tr.must(err)
	_, text, _ := strings.Cut(strings.ReplaceAll(string(manifest), "$(REPO_URL)", "http://"+hub.Host+"/acme/shop.git"), "\n---\n")
	tr.must(yaml.Unmarshal([]byte(text), &job))
	pod := job.Spec.JobTemplate.Spec.Template.Spec

	tr.shell(`cd repo; git add .; git commit -qm Config; git push -q "$1" HEAD; cd ..; rm -rf repo`)
	clone := exec.Command(pod.Init[0].Command[0], pod.Init[0].Command[1:]...)
	clone.Dir, clone.Env = tr.dir, tr.env
	for _, cmd := range []*exec.Cmd{clone, tr.hb("pod", pod.Containers[0].Args...)} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	tr.wantWorkedOnce(1)
}
