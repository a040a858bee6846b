package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/harness"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// settings are the variables that hb, gh and the harnesses read, besides those that any session gets.
const settings = `GH_HOST GH_CONFIG_DIR GH_PATH GNUPGHOME DOCKER_CONFIG GIT_CONFIG_SYSTEM
DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY
CLAUDE_CONFIG_DIR ANTHROPIC_BASE_URL ANTHROPIC_MODEL CODEX_HOME OPENAI_BASE_URL
GEMINI_CLI_HOME GEMINI_MODEL GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_USE_GCA GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION
OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCLAW_STATE_DIR OPENCLAW_CONFIG_PATH`

// Environ is all that a scheduled beat can count on: the variables that were
// stored with the schedule, or would be if it were installed now, and the user's EnvFile.
func Environ(dir state.Dir, repo job.Repo) ([]string, error) {
	f := FolderOf(dir, repo)
	j, err := f.Installed()
	if err != nil {
		return nil, err
	}
	if j.Kind == "" {
		j.Env, _ = capture(dir)
	}
	return f.environ(j)
}

// environ adds the EnvFile to the job's variables. Each name comes once.
func (f Folder) environ(j Job) ([]string, error) {
	text, err := os.ReadFile(f.EnvFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	env := slices.Clone(j.Env)
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, found := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("%s:%d: write one NAME=value on each line", f.EnvFile(), i+1)
		}
		if n := len(value); n > 1 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
			value = value[1 : n-1]
		}
		env = with(env, name, value)
	}
	return env, nil
}

func named(name string) func(string) bool {
	return func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
}

func with(env []string, name, value string) []string {
	return append(slices.DeleteFunc(env, named(name)), name+"="+value)
}

// capture takes the settings from hb's environment, and names those that it left out as possible secrets.
func capture(dir state.Dir) (env, withheld []string) {
	usual := sandbox.Environ(append(strings.Fields(settings), harness.ProviderVariables()...)...)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "HB_DEBUG": // it is meant for this one command
		case !strings.HasPrefix(name, "HB_") && !slices.ContainsFunc(usual, named(name)):
		case slices.Contains([]string{"TERM", "COLORTERM", "CI"}, name):
		case maybeSecret(name, value):
			withheld = append(withheld, name)
		default:
			env = append(env, entry)
		}
	}
	var path []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		// A relative one would find programs in whatever branch is checked out.
		if filepath.IsAbs(folder) && !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	return with(with(env, "PATH", strings.Join(path, ":")), "HB_STATE_DIR", string(dir)), withheld
}

func maybeSecret(name, value string) bool {
	login := strings.HasSuffix(strings.ToUpper(name), "_PROXY") && strings.Contains(value, "@")
	webhook := strings.HasPrefix(name, "HB_NOTIFY") && strings.ContainsAny(value, "/ ") // an address or a command, not a switch
	return login || webhook || len(redact.SecretsIn([]string{name + "=" + value})) > 0
}
