package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
)

func (c Adapter) Account(ctx context.Context, env environ.List) (string, error) {
	if account := adapter.AccountInVariables(c.Info(), env); account != "" {
		return account, nil
	}
	out, err := askStatus(ctx, env)
	if err != nil {
		return "", err
	}
	var s struct{ AuthMethod, APIProvider, APIKeySource, Email, SubscriptionType string }
	_ = json.NewDecoder(strings.NewReader(out[max(strings.Index(out, "{"), 0):])).Decode(&s) // the exit status is the verdict
	switch {
	case s.APIProvider != "" && s.APIProvider != "firstParty":
		return "your account at " + s.APIProvider, nil
	case s.APIKeySource != "":
		return "the API key from " + s.APIKeySource, nil
	case s.SubscriptionType != "":
		return fmt.Sprintf("the %s subscription of %s", s.SubscriptionType, cmp.Or(s.Email, "its login")), nil
	}
	return "its own login (" + cmp.Or(s.Email, s.AuthMethod, "unnamed") + ")", nil
}

// askStatus runs `claude auth status` on a copy of the login that has no refresh token.
// On the user's own it would renew the token, and blank the file if that was refused.
func askStatus(ctx context.Context, env environ.List) (string, error) {
	env = slices.Concat(environ.Own("CLAUDE_CONFIG_DIR"), env, []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"})
	read, _, err := credentials(env)
	if err != nil {
		return "", adapter.ErrLoginUnknown // LoginGap says why
	}
	folder, err := os.MkdirTemp("", "hb-login-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // only its owner can read it
	login, _ := withoutRefreshToken(adapter.ObjectOf(read()))
	if err := os.WriteFile(filepath.Join(folder, ".credentials.json"), []byte(adapter.ToJSON(login)), 0o600); err != nil {
		return "", err
	}
	return adapter.AskStatus(ctx, append(env, "CLAUDE_SECURESTORAGE_CONFIG_DIR="+folder), "claude", "auth", "status")
}
