package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"hb/internal/sim/hub"
)

// actionsRunner replays the steps of the installed workflow as GitHub's runner does.
type actionsRunner struct {
	*trial
	steps  []workflowStep
	jobEnv map[string]string
	inputs map[string]string
	log    bytes.Buffer
}

// triageSwitch comes to nothing in the first job, which is the one that is replayed, and to false in the others.
const triageSwitch = "${{ (vars.HB_TRIAGE_RUNNER && runner.name != vars.HB_TRIAGE_RUNNER || !vars.HB_TRIAGE_RUNNER && matrix.runner != 1) && 'false' || '' }}"

type workflowStep struct {
	ID, If, Run string
	Env         map[string]string
}

func newActionsRunner(t *testing.T, agent string, bodies ...string) *actionsRunner {
	r := &actionsRunner{trial: newTrial(t, "", bodies...)}
	r.must(os.WriteFile(filepath.Join(r.dir, "agent.sh"), []byte(agent), 0o644))
	r.shell(`cd repo; hb schedule install --actions --runners 2; git add .; git commit -qm Workflow
		git push -q "$1" HEAD; mkdir -p ../runner/_work/_temp; echo key > ../runner/.credentials_rsaparams`)
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []workflowStep
		}
	}
	r.must(yaml.Unmarshal([]byte(r.read("repo/.github/workflows/hb.yml")), &workflow))
	r.steps, r.jobEnv = workflow.Jobs["beat"].Steps, workflow.Jobs["beat"].Env
	if got := r.steps[1].Env["HB_TRIAGE_ENABLED"]; got != triageSwitch {
		t.Errorf("triage is not kept to one runner: %q", got)
	}
	return r
}

// shell runs a script in the trial's folder, with GitHub's copy of the repository as $1.
func (tr *trial) shell(script string, args ...string) {
	tr.t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh", tr.hub.RepoDir(tr.board.Repo)}, args...)...)
	cmd.Dir, cmd.Env = tr.dir, tr.env
	if out, err := cmd.CombinedOutput(); err != nil {
		tr.t.Fatalf("%v\n%s", err, out)
	}
}

func (r *actionsRunner) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name)) // a step need not write its files
	return string(text)
}

// checkout does what actions/checkout does, to a new or a used workspace.
func (r *actionsRunner) checkout(how string) {
	r.shell(`git init -q runner/_work/shop; cd runner/_work/shop; rm -f ../_temp/*
		git config remote.origin.url "$2"
		if git rev-parse -q --verify HEAD; then
			git checkout -q --detach; git for-each-ref --format='delete %(refname)' refs/heads | git update-ref --stdin
			git clean -qffdx; git reset -q --hard
		fi
		git fetch -q --no-tags --depth=1 "file://$1" +refs/heads/main:refs/remotes/origin/main
		git checkout -q --force $3 refs/remotes/origin/main`, "http://"+hub.Host+"/"+r.board.Repo+".git", how)
}

// begin starts a step. The token reaches it only through the workflow's own env.
func (r *actionsRunner) begin(step workflowStep) *exec.Cmd {
	temp := filepath.Join(r.dir, "runner/_work/_temp")
	script := filepath.Join(temp, "step.sh")
	r.must(os.WriteFile(script, []byte(step.Run), 0o644))
	r.must(os.WriteFile(temp+"/event", []byte(`{"repository": {"default_branch": "main"}}`), 0o644))
	cmd := exec.Command("bash", "-e", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(r.dir, "runner/_work/shop"), &r.log, &r.log
	event := "schedule"
	if r.inputs != nil {
		event = "workflow_dispatch"
	}
	cmd.Env = append(cmd.Env, r.env...)
	cmd.Env = append(cmd.Env, "GH_TOKEN=", "HB_STATE_DIR=", "GITHUB_ACTIONS=true", "GITHUB_REF_NAME=main", "RUNNER_TEMP="+temp,
		"GITHUB_EVENT_NAME="+event, "GITHUB_EVENT_PATH="+temp+"/event", "GITHUB_STEP_SUMMARY="+temp+"/summary", "GITHUB_OUTPUT="+temp+"/"+step.ID)
	values := strings.NewReplacer("${{ secrets.HB_TOKEN }}", r.hub.Token("owner"), "${{ inputs.issue }}", r.inputs["issue"], "${{ inputs.persona }}", r.inputs["persona"], triageSwitch, "")
	for _, env := range []map[string]string{r.jobEnv, step.Env} {
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+values.Replace(value))
		}
	}
	r.must(cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd
}

// job runs every step, and reports whether all passed. during, if set, is called while the beat runs.
func (r *actionsRunner) job(how string, during func(*os.Process)) (passed bool) {
	passed = true
	for _, step := range r.steps {
		switch {
		case step.Run == "":
			r.checkout(how)
		case strings.Contains(step.Run, "${{"):
			r.t.Fatalf("an expression reaches the shell: %s", step.Run)
		case step.If == "always()" || passed:
			cmd := r.begin(step)
			if during != nil && step.ID == "beat" {
				during(cmd.Process)
			}
			passed = cmd.Wait() == nil && passed
		}
	}
	return passed
}

func (r *actionsRunner) want(file string, parts ...string) {
	r.t.Helper()
	text := r.read("runner/_work/_temp/" + file)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%s lacks %q:\n%s\nlog:\n%s", file, part, text, &r.log)
		}
	}
}

func TestActionsJobsContinueAnIssue(t *testing.T) {
	slow(t)
	t.Parallel()
	r := newActionsRunner(t, `cat "$OUT/../runner/.credentials_rsaparams" >> "$OUT/seen"
outcome=done; [ -f steps ] || outcome=progress
echo step >> steps
echo '{"outcome": "'$outcome'", "summary": "::error::Forged ##[error] <img src=x>"}'`, "Two steps.", "Later.")
	if !r.job("-B main", nil) {
		t.Fatalf("the first job failed:\n%s", &r.log)
	}
	r.want("beat", "state=worked\n", "issue=1\n", "outcome=progress\n")
	if !r.job("--detach", nil) {
		t.Fatalf("the second job failed:\n%s", &r.log)
	}
	r.want("beat", "issue=1\n", "outcome=done\n", "pull=http")
	r.want("summary", "### acme/shop#1: done\n\n    acme/shop#1 done: Task 1", "\n      ::error::Forged ##[error] <img src=x>\n", "[Pull request](http")
	if got := r.git("show", "hb/issue-1:steps"); got != "step\nstep\n" || !strings.Contains(r.shown(), `#2 open "Todo"`) {
		t.Errorf("steps are %q, and the board is\n%s", got, r.shown())
	}
	if log := r.log.String(); strings.Contains(log, " ::") || strings.Contains(log, "##[") || !strings.Contains(log, "Forged") {
		t.Errorf("the log has a workflow command, or no summary:\n%s", log)
	}
	if r.read("out/seen") != "" {
		t.Error("the agent read the runner's key")
	}

	r.inputs = map[string]string{"issue": `2"; touch "$OUT/ran" #$(touch $OUT/ran)`}
	passed := r.job("--detach", nil)
	if _, err := os.Stat(r.out("ran")); passed || err == nil {
		t.Errorf("a bad input passed, or was run:\n%s", &r.log)
	}
	r.want("summary", "hb needs a person", "names no issue")

	r.inputs = nil
	r.server.Close()
	if !r.job("-B main", nil) {
		t.Errorf("an outage failed the job:\n%s", &r.log)
	}
	r.want("beat", "error=75\n")
}

func TestActionsCancelledJobReports(t *testing.T) {
	for _, reporter := range []string{"beat", "finish"} {
		t.Run(reporter, func(t *testing.T) {
			t.Parallel()
			r := newActionsRunner(t, `echo work > uncommitted; echo start >> "$OUT/steps"; exec sleep 300`, "Long.", "Later.")
			r.job("-B main", func(hb *os.Process) {
				r.eventually("the agent runs", func() bool { return r.read("out/steps") != "" })
				killed := make(chan bool)
				if reporter == "finish" { // the delivery is too slow for the runner
					kill := sync.OnceFunc(func() {
						_ = hb.Signal(syscall.SIGTERM)
						_, _ = hb.Wait()
						close(killed)
					})
					r.hub.OnWrite(func(hub.Write) { kill() })
					defer func() { <-killed }()
				}
				r.must(hb.Signal(os.Interrupt))
			})
			r.want(reporter, "outcome=stopped\n")
			r.git("cat-file", "-e", "hb/issue-1:uncommitted")
			if board := r.shown(); !strings.Contains(board, `#1 open "In Progress" labels=backend comments=1`) || r.read("out/steps") != "start\n" {
				t.Errorf("want one session and its report; the board is\n%slog:\n%s", board, &r.log)
			}
			r.wantNothingLeft()
		})
	}
}

func TestActionsLogIsInert(t *testing.T) {
	for text, want := range map[string]string{
		"ok\n  ::add-mask::x": "ok\n  :\\u003aadd-mask::x",
		"a\r:\u200b:error::":  "a\r:\u200b\\u003aerror::",
		"see ##[error]":       `see ##\u005berror]`,
		"std::vec #[derive]":  "std::vec #[derive]",
	} {
		var got strings.Builder
		w := &inertWriter{w: &got}
		for i := range len(text) {
			fmt.Fprint(w, text[i:i+1])
		}
		if got.String() != want {
			t.Errorf("%q became %q, want %q", text, got.String(), want)
		}
		var encoded bytes.Buffer
		var back string
		if json.NewEncoder(&inertWriter{w: &encoded}).Encode(text) != nil || json.Unmarshal(encoded.Bytes(), &back) != nil || back != text {
			t.Errorf("as JSON, %q became %s", text, &encoded)
		}
	}
}
