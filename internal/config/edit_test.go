package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const editHead = "# ours\nversion: 1\nrepo: acme/shop   # here\n\n"

func TestEditKeepsTheRest(t *testing.T) {
	for _, c := range []struct{ before, key, value, after string }{
		{"slots: 1  # few\n", "slots", "2", "slots: 2  # few\n"},
		{"Slots: 1", "SLOTS", "2", "Slots: 2"},
		{"slots: none\n", "slots", "2", "slots: 2\n"},
		{"slots: 1 # few\n\n# end\n", "limits.day.usd", "2.5", "slots: 1 # few\nlimits: {day: {usd: 2.5}}\n\n# end\n"},
		{"limits:\n    day:\n        usd: 5 # x\nslots: 1\n", "limits.day.sessions", "3", "limits:\n    day:\n        usd: 5 # x\n        sessions: 3\nslots: 1\n"},
		{"limits: {day: {usd: 5}, }\n", "limits.session.time", "90m", "limits: {day: {usd: 5}, session: {time: 1h30m}, }\n"},
		{"queue: {}\n", "queue.label", "#ai", "queue: {label: \"#ai\"}\n"},
		{"queue: # later\n", "queue.label", "ai", "queue: {label: ai} # later\n"},
		{"queue: # ours\n  label: ai # only\n", "queue", "{}", "# ours\nqueue: {} # only\n"},
		{"status: {todo: [🔖 Ready], done: 'it''s'} # x\n", "status.done", "Done", "status: {todo: [🔖 Ready], done: Done} # x\n"},
		{"", "status.done", "Shipped", "status: {in_review: In Review, done: Shipped}\n"},
		{"verify: \"a \\\" # b\" # c\n", "verify", "! grep x", "verify: \"! grep x\" # c\n"},
		{"verify: | # why\n  a # b\n  c\n\nslots: 1\n", "verify", "true", "# why\nverify: \"true\"\n\nslots: 1\n"},
		{"verify: a\n  b # c\n", "verify", "", "verify: \"\" # c\n"},
		{"env:\n  # first\n  - A # a\n  - B\nslots: 1\n", "env", "C,A", "env:\n  - C\n  # first\n  - A # a\nslots: 1\n"},
		{"env:\n- A\n", "env", "", "env: []\n"},
		{"env: [\n  A, # a\n  B, # b\n]\n", "env", "[C]", "# a\n# b\nenv: [C]\n"},
		{"repos:\n  - repo: acme/api # api\n", "repos[0].verify", "make", "repos:\n  - repo: acme/api # api\n    verify: make\n"},
		{"slots: 1\n", "repos", "[{repo: acme/api}]", "slots: 1\nrepos: [{repo: acme/api}]\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			saved := func(s string) string {
				if c.before == "" {
					return "\uFEFF" + strings.ReplaceAll(strings.TrimSuffix(editHead, "\n")+s, "\n", newline)
				}
				return "\uFEFF" + strings.ReplaceAll(editHead+s, "\n", newline)
			}
			if got, err := Edit(Source{}, saved(c.before), c.key, c.value); got != saved(c.after) {
				t.Errorf("%s=%s in %q:\n got %q, %v\nwant %q", c.key, c.value, c.before, got, err, saved(c.after))
			}
		}
	}
}

func TestEditRefuses(t *testing.T) {
	t.Setenv("HB_HARNESS", "codex")
	for _, c := range []struct{ before, key, value, want string }{
		{"", "harness", "claud", `did you mean "claude"`},
		{"", "limits.dya.usd", "1", `did you mean "day"`},
		{"", "limits.session.time", "30", "has no unit"},
		{"", "limits", "5", "must hold keys"},
		{"", "", "5", "key is empty"},
		{"", "repos[3].verify", "x", "no such entry"},
		{"", "labels.working", "agent-blocked", "is also"},
		{"slots: 0\n", "verify", "x", "slots"},
		{"slots: [\n", "verify", "x", "correct the YAML"},
		{"setup: &a make\nverify: *a\n", "setup", "x", "anchor"},
	} {
		if _, err := Edit(Source{}, editHead+c.before, c.key, c.value); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestEditKeepsAnyTextText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1 m#:'\"\\\n{}[],&*!|")))).Draw(t, "value")
		text, err := Edit(Source{}, editHead, "verify", value)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Get(Source{}.holding(text), "verify"); err != nil || got[0].Text != strings.TrimSpace(value) {
			t.Fatalf("got %v, %v from %q", got, err, text)
		}
	})
}

// Every key that Get lists, including those added later, takes its own value back, and no writer loses another's change.
func TestSetEveryKeyAtOnce(t *testing.T) {
	dir := t.TempDir()
	src := Source{FS: os.DirFS(dir), Dir: dir}
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(editHead), 0o600); err != nil {
		t.Fatal(err)
	}
	before, err := Get(src, "")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	var wg sync.WaitGroup
	for _, s := range before {
		if s.Text == "" || s.Text == "0" || s.Text == "0s" {
			continue
		}
		want[s.Key] = s.Text + " file"
		wg.Go(func() {
			if _, err := Set(src, s.Key, s.Text, nil); err != nil {
				t.Errorf("%s: %v", s.Key, err)
			}
		})
	}
	wg.Wait()
	after, err := Get(src, "")
	if err != nil || len(want) < 30 {
		t.Fatal(len(want), err)
	}
	for _, s := range after {
		if got := fmt.Sprint(s.Text, " ", s.Origin); want[s.Key] != "" && got != want[s.Key] {
			t.Errorf("%s is %s, want %s", s.Key, got, want[s.Key])
		}
	}
	if info, err := os.Stat(filepath.Join(dir, FileName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
}
