package github

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTokenLookUp(t *testing.T) {
	const public, enterprise = "github.localhost", "ghes.example"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"hosts.yml": "filed.example:\n  oauth_token: from-hosts-file\n",
		"gh":        "#!/bin/sh\n[ \"$5\" = keyring.example ] && echo from-gh\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GH_CONFIG_DIR", dir)
	t.Setenv("GH_PATH", filepath.Join(dir, "gh"))
	type env = map[string]string
	for _, c := range []struct {
		name, host   string
		env          env
		want, remedy string
	}{
		{"GH_TOKEN first", public, env{"GH_TOKEN": "first", "GITHUB_TOKEN": "second"}, "first", ""},
		{"then GITHUB_TOKEN", public, env{"GITHUB_TOKEN": "second"}, "second", ""},
		{"pasted with a line break", public, env{"GH_TOKEN": "first\r\n"}, "first", ""},
		{"an enterprise's own variable", enterprise, env{"GH_TOKEN": "first", "GH_ENTERPRISE_TOKEN": "own"}, "own", ""},
		{"gh's file", "filed.example", nil, "from-hosts-file", ""},
		{"gh itself", "keyring.example", nil, "from-gh", ""},
		{"none", public, nil, "", "set GH_TOKEN"},
		{"GH_TOKEN is not for an enterprise", enterprise, env{"GH_TOKEN": "first"}, "", "set GH_ENTERPRISE_TOKEN"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} {
				t.Setenv(name, c.env[name])
			}
			client, err := Connect(c.host) // it makes no request
			if c.want == "" {
				if !Is(err, BadToken) || !strings.Contains(err.Error(), c.remedy) {
					t.Errorf("got %v, want the remedy %q", err, c.remedy)
				}
			} else if err != nil || !slices.Equal(client.Secrets(), []string{c.want}) {
				t.Errorf("got %q and %v, want %q", client.Secrets(), err, c.want)
			}
		})
	}
}
