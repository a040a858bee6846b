package opencode

import (
	"fmt"
	"hb/internal/harness/adapter"
	"hb/internal/state"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOnlyRenewedTokensGoBackToOpenCode(t *testing.T) {
	t.Parallel()
	now := time.Now()
	oauth := func(token string, life time.Duration, more string) string {
		return fmt.Sprintf(`{"type":"oauth","access":"access-%s","refresh":"refresh-%[1]s","expires":%d%s}`, token, now.Add(life).UnixMilli(), more)
	}
	logins := func(openai, more string) string { return `{"openai":` + openai + more + `}` }
	const account, key = `,"accountId":"mine"`, `,"groq":{"type":"api","key":"mine"}`
	due, fresh := logins(oauth("old", time.Minute, account), key), oauth("new", time.Hour, "")
	renewed := logins(oauth("new", time.Hour, account), key)
	for name, c := range map[string]struct{ users, copied, want string }{
		"a renewed token":             {due, logins(fresh, key), renewed},
		"a token that had expired":    {logins(oauth("old", -time.Hour, account), key), logins(fresh, key), renewed},
		"other fields beside it":      {due, logins(oauth("new", time.Hour, `,"accountId":"other","enterpriseUrl":"other.example"`), key), renewed},
		"a changed key beside it":     {due, logins(fresh, `,"groq":{"type":"api","key":"other"}`), renewed},
		"a new entry beside it":       {due, logins(fresh, `,"other":{"type":"wellknown","key":"K","token":"T"}`), renewed},
		"a token that was not due":    {users: logins(oauth("old", 30*time.Minute, ""), ""), copied: logins(fresh, "")},
		"an older token":              {users: due, copied: logins(oauth("new", 0, ""), key)},
		"no refresh token":            {users: due, copied: logins(strings.Replace(fresh, "refresh-new", "", 1), key)},
		"no access token":             {users: due, copied: logins(strings.Replace(fresh, "access-new", "", 1), key)},
		"another kind of login":       {users: due, copied: logins(strings.Replace(fresh, "oauth", "wellknown", 1), key)},
		"a token in place of a key":   {users: due, copied: `{"groq":` + fresh + `}`},
		"a copy that is half written": {users: due, copied: renewed[:40]},
		"a logout":                    {users: due, copied: "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			kept, users := t.TempDir(), filepath.Join(t.TempDir(), "auth.json")
			copied := filepath.Join(kept, opencodeKept, "auth.json")
			write(t, users, c.users)
			write(t, copied, "left by an earlier session")
			var masked string
			stop, err := adapter.KeepWorking(&login{users: users, kept: kept, reveal: func(text string) { masked += text }})
			if err != nil {
				t.Fatal(err)
			}
			write(t, copied, c.copied)
			stop()
			after, _ := os.ReadFile(users)
			got, want := string(after), c.users
			if c.want != "" {
				got, want = withSortedKeys(got), withSortedKeys(c.want)
			}
			if c.want != "" && (!strings.Contains(masked, "access-new") || !strings.Contains(masked, "refresh-new")) {
				t.Errorf("the new tokens are not masked: %s", masked)
			}
			if got != want {
				t.Errorf("the user's logins are\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func withSortedKeys(object string) string {
	return string(adapter.Overlay([]byte(object), []byte(object)))
}

func write(t *testing.T, path, text string) {
	if err := state.WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}
