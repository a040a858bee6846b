package harness

import (
	"runtime"
	"testing"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
)

func TestUnrulyCommands(t *testing.T) {
	t.Parallel()
	const done = "echo '" + doneResult + "'"
	for _, c := range []struct {
		name, script string
		limits       Limits
		ending       job.Ending
		outcome      job.Outcome
		runs         int
		detail       string
	}{
		{"hangs, also in the wrap-up", "sleep 600", Limits{Time: time.Second}, job.HitLimit, "", 2, "time limit of 1s"},
		{"falls silent", "echo hello; sleep 600", Limits{Silence: time.Second}, job.HitLimit, "", 1, "silence limit"},
		{"never exits after its result", "printf '" + doneResult + "'; sleep 600", Limits{}, job.Finished, job.Done, 1, ""},
		{"chatters after its result", done + "; while sleep 0.1; do echo more; done", Limits{Time: time.Second}, job.HitLimit, job.Done, 1, "time limit"},
		{"fails after its result", done + "; exit 3", Limits{}, job.Finished, job.Done, 1, ""},
		{"crashes", "echo no such module >&2; exit 3", Limits{}, job.Crashed, "", 1, "status 3: no such module"},
		{"is invalid twice", "echo '" + badResult + "'", Limits{}, job.Finished, "", 2, `"question" is required`},
		{"crashes in the wrap-up", `test -z "$HB_WRAP_UP"`, Limits{}, job.Crashed, "", 2, "no result was given; when asked again"},
		{"echoes its prompt", "cat", Limits{}, job.Finished, "", 2, "no result"},
		{"spends the budget", `echo '{"outcome":"no","usd":2}'`, Limits{USD: 2}, job.Finished, "", 1, "must be one of"},
		{"is busy", "exit 75", Limits{}, job.ModelBusy, "", 1, "try again later"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			x := newTrial(t, "command")
			x.Command, x.Limits = []string{"sh", "-c", "printf x >>runs; " + c.script}, c.limits
			x.contains(x.run(c.ending, c.outcome).Detail, c.detail)
			if runs := len(x.read(x.Dir, "runs")); runs != c.runs {
				t.Errorf("it ran %d times, want %d", runs, c.runs)
			}
		})
	}
}

func TestCommandInputEventsAndCost(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "command")
	x.Command = []string{"sh", "-c", `
		if [ -z "$HB_WRAP_UP" ]; then cat >input; echo working; echo '{"outcome":"done","usd":0.25,"tokens":10}'
		else echo warning >&2; echo '{"outcome":"done","summary":"s","usd":0.5,"tokens":5}'; fi`}
	a := x.run(job.Finished, job.Done)
	if a.Usage.Dollars() != 0.75 || a.Usage.Tokens != 15 || adapter.ToJSON(x.reported) != adapter.ToJSON(a.Usage) {
		t.Errorf("used %s, reported %s", adapter.ToJSON(a.Usage), adapter.ToJSON(x.reported))
	}
	if got := x.read(x.Dir, "input"); got != Input(x.Request) {
		t.Errorf("the command got %q, but Input is %q", got, Input(x.Request))
	}
	want := "said: working\nnotice: Asking for the result, because the result was not valid: \"summary\" is required\noutput: warning\n"
	if got := x.transcript(); got != want {
		t.Errorf("the transcript is %q", got)
	}
}

func TestCannotStart(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "clod")
	x.contains(x.run(job.Crashed, "").Detail, `"clod"`, "claude, codex")
	x.Harness = "command"
	x.contains(x.run(job.Crashed, "").Detail, "set `command`")
	x.Command = []string{"no-such-agent"}
	x.contains(x.run(job.Crashed, "").Detail, "no-such-agent")
	x.Spool += ".missing"
	x.contains(x.expect(Salvage(x.Request), job.Crashed, "").Detail, "hb died")
}

// It is not parallel, because it measures the whole process.
func TestHugeLineCostsLittle(t *testing.T) {
	x := newTrial(t, "command")
	x.Command = []string{"sh", "-c", "head -c 200000000 /dev/zero; echo '" + doneResult + "'"}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	x.run(job.Finished, job.Done)
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 20 {
		t.Errorf("allocated %d MiB in all", used)
	}
	x.contains(x.transcript(), "bytes is left out")
}
