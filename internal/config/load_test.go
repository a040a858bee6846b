package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hb/internal/price"
)

const head = "version: 1\nrepo: github.com/acme/shop\n"

func load(text string) (*Config, error) {
	return Load(Source{FS: fstest.MapFS{FileName: {Data: []byte(text)}}, Name: DirName})
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	// The tests compare what these keys resolve to.
	c.ProjectName, c.Harness, c.Command, c.Setup, c.Verify = "", "", nil, "", ""
	c.RepoEntries, c.PriceEntries, c.UnprotectedPaths = nil, nil, nil
	return c
}

func TestValues(t *testing.T) {
	for text, change := range map[string]func(*Config){
		"verify: true":                       func(c *Config) { c.Repos[0].Verify = "true" },
		`verify: "! grep x"`:                 func(c *Config) { c.Repos[0].Verify = "! grep x" },
		"Harness: Codex":                     func(c *Config) { c.Repos[0].Harness = "codex" },
		"command: agent --quiet":             func(c *Config) { c.Repos[0].Command = []string{"agent", "--quiet"} },
		"command: sh,x":                      func(c *Config) { c.Repos[0].Command = []string{"sh", "x"} },
		"command: sh, -c, a | b":             func(c *Config) { c.Repos[0].Command = []string{"sh", "-c", "a | b"} },
		"command: agent --tools a,b":         func(c *Config) { c.Repos[0].Command = []string{"agent", "--tools", "a,b"} },
		"board: ['@ann', acme/team]":         func(c *Config) { c.Board = []string{"ann", "acme/team"} },
		"protected_paths: /deploy/, ci":      func(c *Config) { c.ProtectedPaths = append(c.ProtectedPaths, "deploy", "ci") },
		"protected_paths: |\n  deploy\n  ci": func(c *Config) { c.ProtectedPaths = append(c.ProtectedPaths, "deploy", "ci") },
		"limits: {issue: &a {usd: 5, sessions: 2}, day: {<<: *a, usd: 7}}": func(c *Config) {
			c.Limits.Issue.USD, c.Limits.Issue.Sessions, c.Limits.Day = 5, 2, DayLimits{2, 7}
		},
		"protected_paths: []":                                          func(*Config) {},
		"protected_paths: [.hb]":                                       func(*Config) {},
		"unprotected_paths: [.github/workflows/]":                      func(c *Config) { c.ProtectedPaths = []string{".hb"} },
		"unprotected_paths: [.hb]\nprotected_paths: [.hb/config.yaml]": func(c *Config) { c.ProtectedPaths[1] = ".hb/config.yaml" },
		"triage:":                    func(*Config) {},
		"triage: {}":                 func(*Config) {},
		"triage: false":              func(*Config) {},
		"triage: {language: French}": func(c *Config) { c.Triage.Language = "French" },
		"triage: {enabled: true}":    func(c *Config) { c.Triage.Enabled = true },
		"prices: [{model: qwen3.5, input: 0.5, cached: 0, output: 2}]": func(c *Config) { c.Prices = []price.Price{{Model: "qwen3.5", Input: 0.5, Output: 2}} },
		"sandbox: {enabled: no}":                         func(c *Config) { c.Sandbox.Enabled = false },
		"limits: {session: {time: 1H 30M}}":              func(c *Config) { c.Limits.Session.Time = 90 * time.Minute },
		"limits: {day: {usd: 2.50}}":                     func(c *Config) { c.Limits.Day.USD = 2.5 },
		"status: {todo: Ready}":                          func(c *Config) { c.Status.Todo, c.Status.InReview = []string{"Ready"}, "" },
		"project: https://github.com/users/a/projects/7": func(c *Config) { c.Project = &Project{"a", 7} },
		"setup: a\nverify: b\nrepos: [{repo: acme/api, verify: ''}]": func(c *Config) {
			c.Repos[0].Setup = "a"
			c.Repos = append(c.Repos, c.Repos[0])
			c.Repos[0].Verify, c.Repos[1].Name = "b", "api"
		},
	} {
		want := mustLoad(t, head)
		change(want)
		if got := mustLoad(t, head+text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", text, got, want)
		}
	}
}

// utf16LE saves ASCII as Windows PowerShell does.
func utf16LE(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestEditUTF16(t *testing.T) {
	if got, err := Edit(Source{}, utf16LE(head), "slots", "2"); got != head+"slots: 2\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = head + "status:\n  in_progress: In hand\nverify: |\n  make a\n  make b\n"
	for _, text := range []string{
		"\uFEFF" + clean,
		utf16LE(clean),
		"---\n" + clean + "---\n",
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, " ", "\u00A0"),
	} {
		if got := mustLoad(t, text); !reflect.DeepEqual(got, mustLoad(t, clean)) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                          "version: is missing",
		"version: 2\nnew: key":                      "upgrade hb",
		head + "verfy:":                             `:3: verfy: unknown key; did you mean "verify"?`,
		head + "silence: 5m":                        "`limits: {session: {silence: VALUE}}`",
		head + "limits: {lease: 30}":                `limits.lease: "30" has no unit`,
		head + "limits: {day: {usd: $5}}":           "no currency sign",
		head + "limits: {day: {usd: 0}}":            "must be above zero",
		head + "slots: 1\nSlots: 2":                 "already set on line 3",
		head + "verify: ! grep -r TODO":             "verify: starts with !",
		head + "queue:\n  label: #ai":               "queue.label: is empty",
		head + "queue: {label: agent-plan}":         "is also labels.plan",
		head + "status: {done: todo}":               "is also status.todo",
		head + "harness: command":                   "command: is missing",
		head + "command: a | b":                     "not run by a shell",
		head + "env: [GH_TOKEN]":                    "GitHub access",
		head + "env: [A=secret]":                    "entry 1 is not a variable's name",
		head + "copy: [../x]":                       "outside the checkout",
		head + "protected_paths: ['*.tf']":          "no wildcard",
		head + "unprotected_paths: [docs]":          "name .github/workflows or .hb",
		head + "sandbox: {hidden: ['/data/*.pem']}": "has a wildcard",
		head + "prices: [{model: 'a*', input: 1, cached: 0, output: 1}]": "has a wildcard",
		head + "prices: [{model: a, input: -1, cached: 0, output: 1}]":   "write 0 for a model that is free",
		head + "limits: {day: 25}":                                       "{usd: VALUE}",
		head + "base: a..b":                                              "is not a branch's name",
		head + "triage: true":                                            "{enabled: true}",
		head + "prices: [{model: a, input: 1}]":                          "its three prices",
		head + "prices: [{model: a, input: -1, cached: 0, output: 0}]":   "prices[0].input",
		head + "sandbox: {hidden: [x]}":                                  "not an absolute path",
		head + "schedule: daily":                                         "five cron fields",
		head + "repos: [{repo: ACME/shop}]":                              "listed twice",
		head + "repos: acme/api":                                         "{repo: VALUE}",
		head + "project: 7":                                              "OWNER/NUMBER",
		head + "queue:\n\tlabel: x":                                      "indent with spaces",
		head + "---\nslots: 2":                                           "second document",
		head + "# \x00":                                                  "NUL byte on line 3",
		head + "queue: {label: “ai”}":                                    "curly quotes",
		head + "summons: {branches: [hb/*, !main ]}":                     "starts with !",
		head + "protected_paths:\n  -deploy\n  -ci":                      "a dash and a space",
		head + `protected_paths: [deploy\prod]`:                          "forward slashes",
		head + "repos: [{<<: 3, repo: a/b}]":                             "<<: unknown key",
		head + "# \xff":                                                  "save it as UTF-8",
		head + strings.Repeat("#", MaxFileSize):                          "larger than 64 KiB",
	} {
		_, err := load(text)
		e, ok := errors.AsType[*Error](err)
		if !ok || e.File != ".hb/config.yaml" || e.Remedy == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q with file and remedy", text, err, want)
		}
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("HB_LIMITS_DAY_USD", "5")
	t.Setenv("HB_VERIFY", "! grep a: #b")
	t.Setenv("HB_ENV", "A, B")
	t.Setenv("HB_COPY", "[c]")
	t.Setenv("HB_SETUP", "")
	text := head + "setup: kept\nlimits: {day: {usd: 9, sessions: 2}}"
	want := Repo{Harness: "claude", Setup: "kept", Verify: "! grep a: #b", Env: []string{"A", "B"}, Copy: []string{"c"}}
	c := mustLoad(t, text)
	want.Repo = c.Repos[0].Repo
	if !reflect.DeepEqual(c.Repos[0], want) || c.Limits.Day != (DayLimits{2, 5}) {
		t.Errorf("got %+v", c)
	}
	t.Setenv("HB_SLOTS", "many")
	if _, err := load(text); err == nil || !strings.HasPrefix(err.Error(), "$HB_SLOTS: slots:") {
		t.Errorf("got %v, want the variable blamed", err)
	}
}

func TestLayers(t *testing.T) {
	t.Setenv("HB_SLOTS", " 3 ")
	t.Setenv("HB_COMMAND", "sh,x")
	t.Setenv("HB_VERIFY", " 3 ")
	t.Setenv("HB_LIMITS_SESSION_TIME", "1H")
	t.Setenv("HB_STATUS_TODO", "Ready")
	t.Setenv("HB_SCHEDULE", " ")
	c := mustLoad(t, head+"slots: 2\nlimits: {session: {time: 5m, usd: 4}}\nstatus: {todo: [A, B]}")
	got := fmt.Sprintf("%d %q %q %v %q %s", c.Slots, c.Repos[0].Command, c.Repos[0].Verify, c.Limits.Session, c.Status.Todo, c.Schedule)
	if want := `3 ["sh" "x"] "3" {1h0m0s 15m0s 4 20000000} ["Ready"] */15 * * * *`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
