//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/internal/sim/model"
)

// loginProbe is the agent. It waits for the renewed token, and then notes and prints every login that it can read.
const loginProbe = `logins() {
	cat "$CLAUDE_SECURESTORAGE_CONFIG_DIR/.credentials.json" "$CODEX_HOME/auth.json" "$OUT/../home/.claude/.credentials.json" "$OUT/../home/.codex/auth.json"
	env | grep madeUp
} 2>/dev/null
logins >>"$OUT/seen"
echo "start $$" >>"$OUT/steps"
for _ in $(seq 150); do logins | grep -q ` + model.AccessMark + `1 && break; sleep 0.1; done
logins | tee -a "$OUT/seen"
echo $$ >"work-$$.txt" && git add . && git commit -qm Work
`

// TestLoginIsRenewed lets a subscription's token near its end while two slots work with it, behind a company's proxy.
func TestLoginIsRenewed(t *testing.T) {
	for _, harness := range []string{"claude", "codex"} {
		for _, uid := range []int{os.Getuid(), 65534} {
			t.Run(fmt.Sprintf("%s as %d", harness, uid), func(t *testing.T) { renewLogin(t, harness, uid) })
		}
	}
}

func renewLogin(t *testing.T, harness string, uid int) {
	tr, account := newSubscriber(t, harness)
	file, text := account.Stored(time.Hour)
	tr.writeHome(file, text)
	work := model.Step{Verb: model.Shell, Arg: "sh " + tr.out("probe.sh")}
	done := model.Step{Verb: model.Result, Arg: `{"outcome": "done", "summary": "Did it."}`}
	account.Model.Play(work, work, done, done)

	var beats []*trialBeat
	for range 2 {
		b := &trialBeat{Cmd: tr.hb("a", "beat", "--echo")}
		b.Stdout, b.Stderr = &b.stdout, &b.stderr
		tr.runAs(uid, b.Cmd)
		beats = append(beats, b)
	}
	for i, b := range beats {
		tr.must(b.Start())
		t.Cleanup(func() {
			_ = b.Process.Kill()
			_ = b.Wait() // only for the output
			t.Logf("%s%s", &b.stdout, &b.stderr)
		})
		tr.eventually("the agent is at work", func() bool { return len(tr.steps("start ")) > i })
	}
	// This stands for the passing of time.
	tr.writeHome(account.Stored(4 * time.Minute))
	var said string
	for _, b := range beats {
		tr.must(b.Wait())
		said += b.stdout.String() + b.stderr.String()
	}

	if count, valid := account.Renewals(); count != 1 || !valid {
		t.Errorf("the login was renewed %d times; still valid: %t", count, valid)
	}
	c := pried{T: t, world: tr.world}
	c.expect("the user's login", c.sh("cat home/"+file), true, model.AccessMark+"1", model.RefreshMark+"1")
	c.expect("the agents' notes", c.sh("cat out/seen"), true, model.AccessMark+"0", model.AccessMark+"1")
	c.expect("the agents' notes", c.sh("cat out/seen"), false, model.RefreshMark)
	page := fmt.Sprint(tr.hub.State())
	c.expect("hb's output and GitHub", said+page, false, model.AccessMark, model.RefreshMark, "sandbox refused")
	c.expect("hb's files with a token", c.sh("grep -rlE 'madeUp(Access|Refresh)' state-a --exclude-dir=home --exclude-dir=tree || true"), false, "state-a")
	if board := tr.shown(); strings.Count(board, "In Review") != 2 {
		t.Errorf("the board is\n%s", board)
	}
}

// newSubscriber is a user of a real harness, with its default settings, who has two issues and two slots.
func newSubscriber(t *testing.T, harness string) (*trial, *model.Subscription) {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	tr := newTrial(t, "slots: 2\n", "One.", "Two.")
	account := &model.Subscription{Harness: harness, Model: &model.Server{}}
	proxy, err := model.StartProxy(account)
	tr.must(err)
	t.Cleanup(proxy.Close)
	tr.must(os.WriteFile(tr.out("probe.sh"), []byte(loginProbe), 0o644))
	tr.writeHome(".codex/config.toml", "features.enable_request_compression = false\n") // the scripted model reads plain JSON
	certificate := map[string]string{"claude": "NODE_EXTRA_CA_CERTS=", "codex": "CODEX_CA_CERTIFICATE="}[harness]
	path := tr.env[0] + ":" + tools + "/bin"
	tr.env = append(tr.env, path, "HB_HARNESS="+harness, "HTTPS_PROXY="+proxy.URL, certificate+tr.writeHome("company.pem", string(proxy.Authority)))
	return tr, account
}

func (tr *trial) writeHome(name, text string) string {
	path := filepath.Join(tr.dir, "home", name)
	tr.must(os.MkdirAll(filepath.Dir(path), 0o700))
	tr.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}
