package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// trialAgent commits a file of its own and notes each step in $OUT/steps. It
// leaves a process behind, waits while $OUT/hold exists, and splits an issue that asks for it.
const trialAgent = `prompt=$(cat)
branch=$(git branch --show-current)
echo "start $branch" >> "$OUT/steps"
sleep 300 > /dev/null 2>&1 &
case "$branch $prompt" in
"hb/issue-1 "*"Too large"*)
	echo '{"outcome": "split", "summary": "In two.", "subtasks": [
		{"title": "First", "body": "One.", "persona": "backend"}, {"title": "Second", "body": "Two.", "persona": "backend", "after": [1]}]}' | tr -d '\n'
	echo ;;
*)
	echo $$ > "work-$$.txt"
	git add . && git commit -qm Work && echo "commit $(git rev-parse HEAD)" >> "$OUT/steps" || exit 1
	if mv "$OUT/hold" "$OUT/held" 2> /dev/null; then
		while test -e "$OUT/held"; do sleep 0.05; done
	fi
	echo '{"outcome": "done", "summary": "Did it.", "usd": 0.25}' ;;
esac
echo "finish $branch" >> "$OUT/steps"
`

// trial is a world that any number of machines work in. A machine is a state directory.
type trial struct {
	*world
	t   testing.TB
	env []string
}

// thorough picks the exhaustive form of a test in CI or with HB_TEST_ALL, and else the sample.
func thorough[T any](all, sample T) T {
	if os.Getenv("HB_TEST_TOOLS")+os.Getenv("HB_TEST_ALL") != "" {
		return all
	}
	return sample
}

// slow is a script's `[!all] skip`.
func slow(t *testing.T) {
	if thorough(false, true) {
		t.Skip("HB_TEST_ALL is not set")
	}
}

func newTrial(t testing.TB, config string, bodies ...string) *trial {
	t.Helper()
	board := "repo: acme/shop\nfields: {Status: [Todo, In Progress, In Review, Done]}\nissues:\n"
	for i, body := range bodies {
		board += fmt.Sprintf("  - {title: Task %d, body: %s, labels: [backend], status: Todo}\n", i+1, body)
	}
	return newTrialOn(t, board, "verify: 'true'\n"+config, trialAgent)
}

func newTrialOn(t testing.TB, board, config, agent string) *trial {
	t.Helper()
	tr := &trial{t: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	tr.must(err)
	tr.world, err = newWorld(dir, board)
	tr.must(err)
	t.Cleanup(func() { tr.must(tr.close()) })
	tr.must(tr.configure(config))
	tr.must(os.WriteFile(filepath.Join(dir, "agent.sh"), []byte(agent), 0o644))
	bare, err := bareEnv(dir)
	tr.must(err)
	tr.env = slices.Concat(bare, tr.world.env)
	return tr
}

func (tr *trial) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}

func (tr *trial) act(words ...string) {
	tr.t.Helper()
	_, err := tr.hub.Act("owner", words...)
	tr.must(err)
}

func (tr *trial) out(name string) string { return filepath.Join(tr.dir, "out", name) }

// trialBeat is a running `hb beat`.
type trialBeat struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (tr *trial) hb(machine string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "hb"), args...)
	cmd.Dir, cmd.Env = filepath.Join(tr.dir, "repo"), append(slices.Clone(tr.env), "HB_STATE_DIR="+filepath.Join(tr.dir, "state-"+machine))
	return cmd
}

func (tr *trial) start(machine string) *trialBeat {
	tr.t.Helper()
	b := &trialBeat{Cmd: tr.hb(machine, "beat", "--json")}
	b.Stdout, b.Stderr = &b.stdout, &b.stderr
	tr.must(b.Start())
	tr.t.Cleanup(func() { _ = b.Process.Kill() })
	return b
}

// end waits for the beat, and returns its exit code and the state in its first report.
func (b *trialBeat) end() (code int, state string) {
	_ = b.Wait() // the exit code tells
	var report struct{ State string }
	_ = json.NewDecoder(bytes.NewReader(b.stdout.Bytes())).Decode(&report) // a beat that fails has none
	return b.ProcessState.ExitCode(), report.State
}

// settle beats on a machine until it is idle. A beat may find GitHub out of reach only if passing is set.
func (tr *trial) settle(machine string, passing bool) {
	tr.t.Helper()
	for range 40 {
		b := tr.start(machine)
		code, state := b.end()
		if code != 0 && (code != 75 || !passing) {
			tr.t.Fatalf("machine %s: exit code %d\n%s%s", machine, code, &b.stdout, &b.stderr)
		}
		switch state {
		case "idle":
			return
		case "paused": // the simulator's passing rate limits last a second
			time.Sleep(time.Second)
		}
	}
	tr.t.Fatalf("machine %s never came to rest:\n%s", machine, tr.shown())
}

// shown has a line for each issue and pull request, with its labels, links and number of comments.
func (tr *trial) shown() string {
	var text strings.Builder
	state := tr.hub.State()
	show(&text, state, tr.board.Repo, nil)
	for _, is := range state.Issues {
		fmt.Fprintf(&text, "#%d %s parent=%s blocked_by=%s\n", is.Number, is.Title, is.Parent, is.BlockedBy)
	}
	return text.String()
}

func (tr *trial) wantBoard(want string) {
	tr.t.Helper()
	if got := tr.shown(); got != want {
		tr.t.Errorf("the board is\n%swant\n%ssteps: %q", got, want, tr.steps(""))
	}
}

// git runs in the repository as GitHub has it.
func (tr *trial) git(args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = tr.hub.RepoDir(tr.board.Repo), tr.env
	out, err := cmd.Output()
	tr.must(err)
	return string(out)
}

// steps returns the rest of each line of the agents' notes that starts with prefix.
func (tr *trial) steps(prefix string) (found []string) {
	text, _ := os.ReadFile(tr.out("steps")) // there is none before the first session
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			found = append(found, rest)
		}
	}
	return found
}

func (tr *trial) eventually(what string, holds func() bool) {
	tr.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tr.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// wantNoRerun checks that no session followed one that had printed its result.
func (tr *trial) wantNoRerun() {
	tr.t.Helper()
	steps := tr.steps("")
	for i, step := range steps {
		if branch, ok := strings.CutPrefix(step, "finish "); ok && slices.Contains(steps[i:], "start "+branch) {
			tr.t.Errorf("a finished session ran again: %q", steps)
		}
	}
}

// wantNothingLeft checks that every commit is on GitHub, and that no lease, report, job or process remains.
func (tr *trial) wantNothingLeft() {
	tr.t.Helper()
	pushed := tr.git("rev-list", "--branches")
	for _, commit := range tr.steps("commit ") {
		if !strings.Contains(pushed, commit) {
			tr.t.Errorf("commit %s is on no branch: %q", commit, tr.steps(""))
		}
	}
	if records := tr.records(); strings.Contains(records, `"lease":`) || strings.Contains(records, `"pending":`) {
		tr.t.Errorf("a record is not at rest:\n%s", records)
	}
	if jobs, _ := filepath.Glob(filepath.Join(tr.dir, "state-*/outbox/*.json")); len(jobs) > 0 {
		tr.t.Errorf("jobs are unfinished: %s", jobs)
	}
	tr.eventually("no process is left", tr.quiet)
}

func (tr *trial) records() string {
	return tr.git("for-each-ref", "--format=%(contents:body)", "refs/hb/issues")
}

// quiet reports whether no process works in the trial's folder. Only Linux can tell.
func (tr *trial) quiet() bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return !slices.ContainsFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link)
		return strings.HasPrefix(dir, tr.dir+"/")
	})
}
