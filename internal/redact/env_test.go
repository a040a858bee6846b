package redact

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestWhichValuesAreSecret(t *testing.T) {
	for _, entry := range []string{
		"CACHE_KEY_PREFIX=checkout", "API_KEY=checkout", "DB_PASSWORD=Production", "SECRET=DEVELOPMENT",
		"CACHE_KEY_PREFIX=shop:v2:sessions", "SORT_KEY=created_at", "PARTITION_KEY=customerId", "AUTH_HEADER=X-Api-Key",
		"KEY_ALGORITHM=aes-256-gcm", "PASSWORD_HASHER=argon2id", "AUTH_REGION=us-east-1", "AUTH_SCOPES=openid profile email",
		"TOKEN=86400000ms", "API_KEY=2026-01-31", "PRIVATE_KEY=certs/server.pem", "SECRET=config/secrets", "TOKEN=/run/secrets/a1b2",
		"TOKEN=auth.example.com", "SECRET=localhost:8200", "SECRET=10.0.12.134:8200", "TOKEN=https://login.example.com/oauth2/token",
		"API_KEY=your-api-key-here", "JWT_SECRET=change_me", "TOKEN=${OTHER_TOKEN}", "TOKEN=<paste it>", "TOKEN=xxxxxxxxxx",
		"JWT_SECRET=development-secret", "DB_PASSWORD=postgres_password", "JWT_SECRET=dev-secret-key-not-for-prod",
		"DATABASE_URL=postgres://app:Postgres_Password@localhost/app",
	} {
		if got := SecretsIn([]string{entry}); got != nil {
			t.Errorf("%s: got %q", entry, got)
		}
	}
	for _, entry := range []string{
		"DB_PASSWORD=told-copy", "APP_TOKEN=told-env", "accessToken=told-claude", "OPENAI_API_KEY=told-codex",
		"DB_PASSWORD=hunter22", "DB_PASSWORD_PROD=Summer2024", "DB_PASS=my.dog.rex",
		"DB_PASSWORD=correct-horse-battery-staple", "DB_PASSWORD=postgres_walrus", "JWT_SECRET=dev-secret-8f3a",
		"DB_PASSWORD=correcthorsebatterystaple", "DB_PASSWORD=xkcdqwrt", "DB_PASSWORD=$ecret-Pa55", "MAPS_KEY=blue!horse",
		"CACHE_KEY=" + madeUp(1, alnum, 16), "STRIPE_KEY=" + token, "SERVICE_KEY=123e4567-e89b-12d3-a456-426614174000",
		"HOOK_SECRET=https://example.com/in/" + madeUp(1, alnum, 24), `CREDENTIALS={"id": "a1b2c3"}`, "SIGNING_KEY=" + key,
	} {
		if got := SecretsIn([]string{entry}); len(got) != 1 {
			t.Errorf("%s: got %q", entry, got)
		}
	}
}

func TestRandomValuesAreSecret(t *testing.T) {
	const tries = 5000
	for _, r := range []run{{digits | lowerHex, 32}, {lowers | digits, 32}, {alnum, 20}, {letters, 34}, {urlSafe, 32}, {base64Chars, 40}} {
		missed := 0
		for seed := range uint64(tries) {
			if SecretsIn([]string{"MAPS_KEY=" + madeUp(seed, r.chars, r.count)}) == nil {
				missed++
			}
		}
		t.Logf("%v: missed %d", r, missed)
		if missed > tries/1000 {
			t.Errorf("%v: %d of %d passed for ordinary", r, missed, tries)
		}
	}
}

func TestEnvFile(t *testing.T) {
	for text, want := range map[string][]string{
		"\uFEFFexport A_TOKEN = 'made-up-1'\r\nB_TOKEN=made-up-2\r\n":  {"made-up-1", "made-up-2"},
		"A_TOKEN=made-up-1 # note\nB_TOKEN=\"made # up\" # a \"note\"": {"made # up"},
		"A_TOKEN=\"made-up\r\nsecond line\"\nB=x":                      {"made-up\nsecond line"},
		`A_TOKEN="made-up\nsecond \"line\""`:                           {"made-up\nsecond \"line\""},
		"A_TOKEN=made-up-1#rest":                                       {"made-up-1#rest", "made-up-1"},
		"A_TOKEN=made-up$UNSET_1":                                      {"made-up$UNSET_1"},
		"not a setting\nA=\"open\nB_TOKEN=made-up-1\nC=\"x\"":          {"made-up-1"},
		"A_TOKEN=made-up-1\n# A_TOKEN=made-up-2\nA_TOKEN=made-up-3":    {"made-up-1", "made-up-2", "made-up-3"},
		"//registry.example.com/:_authToken=made-up-1":                 {"made-up-1"},
		"CACHE_KEY_PREFIX=checkout # for the cart\nA_TOKEN=\nB=x":      nil,
		"A_TOKEN= # fill this in, v1!":                                 nil,
	} {
		var got []string
		for _, secret := range SecretsAmong("", EnvFile([]byte(text))) {
			got = append(got, secret.Value)
		}
		lacks := func(value string) bool { return !slices.Contains(got, value) }
		if slices.ContainsFunc(want, lacks) || want == nil && got != nil {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestReadEnvFiles(t *testing.T) {
	root, files := t.TempDir(), fstest.MapFS{}
	for _, name := range []string{"named.txt", "conf/.env.local", "conf/deep/prod.env", "conf/.env.example", "conf/main.py", "conf/node_modules/.env", "other/.env"} {
		files[name] = &fstest.MapFile{Data: []byte("A=b")}
	}
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"conf/loop": ".", "conf/shared": "../other"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, file := range ReadEnvFiles(root, []string{"named.txt", "conf", "absent"}) {
		got = append(got, file.Name)
	}
	if want := []string{"named.txt", "conf/.env.local", "conf/deep/prod.env", "conf/shared/.env"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
