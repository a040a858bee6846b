package adapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/redact"
	"hb/internal/sandbox"
	"hb/internal/sandbox/proxy"
	"hb/internal/sandbox/toolchain"
)

// A Furnisher sets its harness up in the sandbox's home folder, so that it works
// as it does for the user and can change nothing of theirs.
type Furnisher interface {
	// Furnish widens t's sandbox to what the harness needs. It starts afresh each time,
	// since the agent has had the folder before.
	Furnish(t *Turn) (Home, error)
}

// A Home is what a furnished harness needs while it runs.
type Home struct {
	Env   environ.List
	Login Login // nil if there is none to keep working
	// Copies are the files and folders that may hold a login, by their whole path. They go when the harness ends.
	Copies []string
}

// Inhabit keeps the login working until leave is called, which reports whether it changed meanwhile.
func (h Home) Inhabit(t Turn) (leave func() (loginChanged bool), err error) {
	stop, err := KeepWorking(h.Login)
	return func() bool {
		changed := stop()
		for _, path := range h.Copies {
			t.removeCopy(path)
		}
		return changed
	}, err
}

// removeCopy follows no link that the agent has left on the way. What stays goes with the next session.
func (t Turn) removeCopy(path string) {
	for _, dir := range []string{t.Sandbox.Home, t.Kept} {
		if name, inside := strings.CutPrefix(path, dir+"/"); inside {
			if root, err := os.OpenRoot(dir); err == nil {
				_, _ = root.RemoveAll(name), root.Close()
			}
		}
	}
}

// MoveIn returns the turn with its sandbox ready for the harness.
func MoveIn(a Adapter, t Turn) (Turn, Home, error) {
	if t.Sandbox.Home == "" { // the sandbox is off, and the harness uses the user's own files
		return t, Home{}, nil
	}
	t.Sandbox.Grant([]string{t.Login}, nil)
	for _, server := range t.Tuning.MCP {
		t.Sandbox.ShowCommand(server.Command...)
		t.Sandbox.Allow(proxy.HostsOf(server.URL)...)
	}
	t.AllowModelsIn(slices.Concat(t.Sandbox.Env, t.Tuning.Args, []string{t.Tuning.Settings})...)
	t.ShowHooks(t.Tuning.Settings)
	f, needsHome := a.(Furnisher)
	if !needsHome {
		return t, Home{}, nil
	}
	if err := makeFolders(t.Login); err != nil {
		return t, Home{}, err
	}
	h, err := f.Furnish(&t)
	if err != nil {
		err = fmt.Errorf("could not make a home for %s: %w", a.Info().Name, err)
	}
	return t, h, err
}

// Process is the process of a launch.
func (t Turn) Process(l Launch, h Home) sandbox.Cmd {
	t.Sandbox.ShowCommand(l.Argv...)
	passed := environ.Own(l.Pass...)
	t.AllowModelsIn(passed...)
	t.Sandbox.Env = slices.Concat(passed, t.Sandbox.Env)
	return sandbox.Cmd{Argv: l.Argv, Dir: t.Dir, Env: slices.Concat(t.Sandbox.Environment(), l.Env, h.Env), Policy: t.Sandbox.Policy, Grace: grace}
}

// InHome is the whole path of something in the sandbox's home folder.
func (t *Turn) InHome(name string) string { return filepath.Join(t.Sandbox.Home, name) }

// Lend links the named entries of the user's folder into the folder to, in the
// sandbox's home, for reading. What they link to in turn, as skills often do, is readable too.
func (t *Turn) Lend(from, to, names string) {
	for name := range strings.FieldsSeq(names) {
		source := filepath.Join(from, name)
		if paths.Missing(source) {
			continue
		}
		t.Sandbox.Link(toolchain.Link{Name: filepath.Join(to, name), Target: source})
		t.Sandbox.Show(source)
		entries, _ := os.ReadDir(source) // it may be a file
		for _, entry := range entries {
			if entry.Type() == os.ModeSymlink {
				t.Sandbox.Show(paths.Resolve(filepath.Join(source, entry.Name())))
			}
		}
	}
}

// LendPlugins is lend for a folder of plugins, without their data. That may hold
// logins, and a plugin's hooks run only if the harness can make a folder for it.
func (t *Turn) LendPlugins(from, to string) {
	entries, _ := os.ReadDir(filepath.Join(from, "plugins")) // the user may have none
	for _, entry := range entries {
		if entry.Name() != "data" {
			t.Lend(filepath.Join(from, "plugins"), filepath.Join(to, "plugins"), entry.Name())
		}
	}
}

// LendInstructions is lend for one file of instructions, and for those that it imports.
func (t *Turn) LendInstructions(from, to, name string) {
	for _, file := range t.WithImports(filepath.Join(from, name)) {
		if inside, found := strings.CutPrefix(file, from+"/"); found {
			t.Lend(from, to, inside)
		} else {
			t.Sandbox.Show(file)
		}
	}
}

// WithImports lists a file of instructions, and those that it imports with @PATH at any depth.
func (t *Turn) WithImports(file string) []string {
	const most = 200 // a chain of imports can go round through a linked folder
	files := []string{file}
	for i := 0; i < len(files) && len(files) < most; i++ {
		for _, imported := range t.importsOf(files[i]) {
			if !slices.Contains(files, imported) {
				files = append(files, imported)
			}
		}
	}
	return files
}

// importsOf lists the files that one of instructions imports. A path in a block of code is no import.
func (t *Turn) importsOf(file string) []string {
	prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(string(ReadState(file)), "")
	var found []string
	for _, m := range regexp.MustCompile(`(?:^|\s)@(\S*\w)`).FindAllStringSubmatch(prose, -1) {
		if path := t.Expand(m[1]); filepath.IsAbs(path) {
			found = append(found, path)
		} else { // a harness may start from a link, or from its target
			found = append(found, filepath.Join(filepath.Dir(file), path), filepath.Join(filepath.Dir(paths.Resolve(file)), path))
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return !paths.IsFile(path) })
}

// Expand resolves a leading ~ as the user meant it.
func (t *Turn) Expand(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(t.Sandbox.Env.Get("HOME"), rest)
	}
	return path
}

// LendSharedSkills lends the skills that several harnesses read.
func (t *Turn) LendSharedSkills() { t.Lend(t.Expand("~/.agents"), ".agents", "skills") }

// Keep links name, in the sandbox's home, to a folder that outlasts the session, so that the harness can resume.
func (t *Turn) Keep(name, folder string) error {
	kept, err := os.OpenRoot(t.Kept)
	if err != nil {
		return err
	}
	defer kept.Close() //nolint:errcheck // only a handle
	t.Sandbox.Link(toolchain.Link{Name: name, Target: filepath.Join(t.Kept, folder)})
	if kept.MkdirAll(folder, 0o700) == nil {
		return nil
	}
	return errors.Join(kept.RemoveAll(folder), kept.MkdirAll(folder, 0o700)) // an agent has left something in the way
}

// AllowModelsIn allows the addresses at which settings, variables or arguments say that a model is.
func (t *Turn) AllowModelsIn(texts ...string) {
	address := regexp.MustCompile(`(?i)(?:base_?url|endpoint)\w*["']?\s*[:=]\s*["']?(https?://[^"'\s]+)`)
	for _, m := range address.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		t.Sandbox.Allow(proxy.HostsOf(m[1])...)
	}
}

// ShowHooks opens the scripts that the commands in JSON settings run.
func (t *Turn) ShowHooks(settings string) {
	for _, m := range regexp.MustCompile(`"command"\s*:\s*("(?:\\.|[^"\\])*")`).FindAllStringSubmatch(settings, -1) {
		var line string
		if json.Unmarshal([]byte(m[1]), &line) == nil {
			t.Sandbox.ShowScripts(line)
		}
	}
}

// HasServer reports whether the session has one of the user's own MCP servers.
// They hold credentials for other services, so a sandboxed one has only those that its persona names.
func (t Turn) HasServer(name string) bool {
	return t.Sandbox.Home == "" || job.HasName(t.Tuning.UsersServers, name)
}

// NamedServers takes a JSON object of the user's MCP servers, and returns it with
// only those that the session has. It opens their programs and addresses.
func (t *Turn) NamedServers(all json.RawMessage) json.RawMessage {
	servers := ObjectOf(all)
	maps.DeleteFunc(servers, func(name string, _ json.RawMessage) bool { return !t.HasServer(name) })
	for _, entry := range servers {
		var server struct {
			Command      json.RawMessage // a program, or a whole command line
			Args         []string
			URL, HTTPURL string
		}
		DecodeEvent(entry, &server)
		argv := make([]string, 1)
		if json.Unmarshal(server.Command, &argv[0]) != nil {
			DecodeEvent(server.Command, &argv)
		}
		t.Sandbox.ShowCommand(append(argv, server.Args...)...)
		t.Sandbox.Allow(proxy.HostsOf(server.URL, server.HTTPURL)...)
	}
	return json.RawMessage(ToJSON(servers))
}

// JSONObject is a JSON object, opened one level.
type JSONObject = map[string]json.RawMessage

// ObjectOf is empty for anything but an object.
func ObjectOf(text []byte) JSONObject {
	var object JSONObject
	if json.Unmarshal(text, &object) != nil || object == nil {
		return JSONObject{}
	}
	return object
}

// Harmless reports whether a variable in the user's settings may reach a session.
// The harness's own may, which start with one of these prefixes, and others unless they hold a secret.
func Harmless(name, value string, ownPrefixes ...string) bool {
	own := slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return own || len(redact.SecretsIn([]string{name + "=" + value})) == 0 && redact.New().String(value) == value
}
