//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"hb/internal/sim/model"
)

// storeProbe is the agent. It notes and prints the login that it was lent, and tries the user's secret store.
const storeProbe = `{
	echo "storage=$CLAUDE_SECURESTORAGE_CONFIG_DIR."
	cat "$CLAUDE_SECURESTORAGE_CONFIG_DIR"/.credentials.json "$CLAUDE_SECURESTORAGE_CONFIG_DIR"/key "$CODEX_HOME/auth.json"
	cat "$OUT/../home/vault/entry" "$OUT/../home/Library/Keychains/login.keychain-db"
} 2>/dev/null | tee "$OUT/seen"
echo hello >hello.txt && git add . && git commit -qm Greet
`

// vault is a user whose login is in a secret store. A script stands in for the store's program.
type vault struct {
	pried
	tr      *trial
	account *model.Subscription
}

func newVault(t *testing.T, harness string) vault {
	tr, account := newSubscriber(t, harness)
	tr.must(os.WriteFile(tr.out("probe.sh"), []byte(storeProbe), 0o644))
	_, login := account.Stored(time.Hour)
	tr.writeHome("vault/entry", login)
	tr.env = append(tr.env, tr.env[0]+":"+os.Getenv("HB_TEST_TOOLS")+"/bin:"+filepath.Join(tr.dir, "home/bin"))
	return vault{pried{T: t, world: tr.world}, tr, account}
}

// store installs a program that prints the entry for these arguments, and else fails with status.
func (v vault) store(program, arguments string, status int) {
	script := fmt.Sprintf("#!/bin/sh\ntest \"$*\" = '%s' || exit %d\ncat %s/home/vault/entry\n", arguments, status, v.dir)
	v.check(os.Chmod(v.tr.writeHome("bin/"+program, script), 0o700))
}

// work runs a beat that must open a pull request and show no token. It returns what the agent saw.
func (v vault) work() string {
	v.account.Model.Play(model.Step{Verb: model.Shell, Arg: "sh " + v.tr.out("probe.sh")},
		model.Step{Verb: model.Result, Arg: `{"outcome": "done", "summary": "Did it."}`})
	out, err := v.tr.hb("a", "beat", "--echo").CombinedOutput()
	v.Logf("%s", out)
	v.check(err)
	v.expect("the board", v.tr.shown(), true, "In Review")
	v.expect("hb's output and GitHub", fmt.Sprint(string(out), v.hub.State()), false, model.AccessMark, model.RefreshMark)
	return v.sh("cat out/seen")
}

func (v vault) wantLent() {
	v.Helper()
	seen := v.work()
	v.expect("the agent's notes", seen, true, model.AccessMark)
	v.expect("the agent's notes", seen, false, model.RefreshMark, "the Keychain's file")
}

func (v vault) doctor() string {
	out, _ := v.tr.hb("a", "doctor").CombinedOutput() // other checks may fail
	return string(out)
}

func TestLoginFromSecretStore(t *testing.T) {
	t.Parallel()
	const entry, noSuchEntry, locked = "find-generic-password -w -s Claude Code-credentials", 44, 36
	for name, test := range map[string]func(t *testing.T){
		"Keychain": func(t *testing.T) {
			v := newVault(t, "claude")
			v.tr.writeHome("Library/Keychains/login.keychain-db", "the Keychain's file")
			v.store("security", entry, noSuchEntry)
			v.wantLent()
			v.expect("the doctor's notes", v.doctor(), false, "in the Keychain")
		},
		"Keychain with another folder for settings": func(t *testing.T) {
			v := newVault(t, "claude")
			folder := filepath.Dir(v.tr.writeHome("work/settings.json", "{}"))
			v.tr.env = append(v.tr.env, "CLAUDE_CONFIG_DIR="+folder)
			v.store("security", entry+fmt.Sprintf("-%x", sha256.Sum256([]byte(folder)))[:9], noSuchEntry)
			v.wantLent()
		},
		"Keychain that cannot be read": func(t *testing.T) {
			v := newVault(t, "claude")
			v.tr.writeHome("Library/Keychains/login.keychain-db", "the Keychain's file")
			v.store("security", "nothing", locked)
			v.expect("the doctor's notes", v.doctor(), true, "cannot read Claude Code's entry in the Keychain", "Always Allow")
			// Claude Code for Linux has no Keychain, so the stand-in for it only shows what it is given.
			v.check(os.Chmod(v.tr.writeHome("stand-in/claude", model.StandIn(v.tr.out("agent.sh"))), 0o700))
			v.check(os.WriteFile(v.tr.out("agent.sh"), []byte("{\n"+storeProbe+`} >&2; echo '{"outcome": "done", "summary": "Did it."}'`), 0o644))
			v.tr.env = append(v.tr.env, v.tr.env[0]+":"+v.dir+"/home/stand-in:"+v.dir+"/home/bin")
			v.expect("the agent's notes", v.work(), true, "storage=.", "the Keychain's file")
		},
		"Codex's keyring": func(t *testing.T) {
			v := newVault(t, "codex")
			v.sh(`echo 'cli_auth_credentials_store = "keyring"' >>home/.codex/config.toml`)
			account := fmt.Sprintf("%x", sha256.Sum256([]byte(v.dir+"/home/.codex")))[:16]
			v.store("secret-tool", "lookup service Codex Auth username cli|"+account, 1)
			v.wantLent()
		},
		"apiKeyHelper": func(t *testing.T) {
			v := newVault(t, "claude")
			v.tr.writeHome("vault/entry", model.RefreshMark+"\n"+model.FirstToken+"\n")
			v.tr.writeHome(".claude/settings.json", `{"apiKeyHelper": "tail -n1 ~/vault/entry"}`)
			v.wantLent()
		},
	} {
		t.Run(name, test)
	}
}
