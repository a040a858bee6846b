package harness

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

// A furnisher sets its harness up in the sandbox's home folder, so that it works
// as it does for the user and can change nothing of theirs.
type furnisher interface {
	// furnish widens t's sandbox to what the harness needs. It starts afresh each time,
	// since the agent has had the folder before.
	furnish(t *turn) (home, error)
}

// A home is what a furnished harness needs while it runs.
type home struct {
	env   environ.List
	login login // nil if there is none to keep working
	// copies are the files and folders that may hold a login, by their whole path. They go when the harness ends.
	copies []string
}

// inhabit keeps the login working until leave is called, which reports whether it changed meanwhile.
func (h home) inhabit(t turn) (leave func() (loginChanged bool), err error) {
	stop, err := keepWorking(h.login)
	return func() bool {
		changed := stop()
		for _, path := range h.copies {
			t.removeCopy(path)
		}
		return changed
	}, err
}

// removeCopy follows no link that the agent has left on the way. What stays goes with the next session.
func (t turn) removeCopy(path string) {
	for _, dir := range []string{t.Sandbox.Home, t.Kept} {
		if name, inside := strings.CutPrefix(path, dir+"/"); inside {
			if root, err := os.OpenRoot(dir); err == nil {
				_, _ = root.RemoveAll(name), root.Close()
			}
		}
	}
}

// moveIn returns the turn with its sandbox ready for the harness.
func moveIn(a adapter, t turn) (turn, home, error) {
	if t.Sandbox.Home == "" { // the sandbox is off, and the harness uses the user's own files
		return t, home{}, nil
	}
	t.Sandbox.Grant([]string{t.Login}, nil)
	for _, server := range t.Tuning.MCP {
		t.Sandbox.ShowCommand(server.Command...)
		t.Sandbox.Allow(proxy.HostsOf(server.URL)...)
	}
	t.allowModelsIn(slices.Concat(t.Sandbox.Env, t.Tuning.Args, []string{t.Tuning.Settings})...)
	t.showHooks(t.Tuning.Settings)
	f, needsHome := a.(furnisher)
	if !needsHome {
		return t, home{}, nil
	}
	if err := makeFolders(t.Login); err != nil {
		return t, home{}, err
	}
	h, err := f.furnish(&t)
	if err != nil {
		err = fmt.Errorf("could not make a home for %s: %w", a.info().Name, err)
	}
	return t, h, err
}

// command is the process of a launch.
func (t turn) command(l launch, h home) sandbox.Cmd {
	t.Sandbox.ShowCommand(l.argv...)
	passed := environ.Own(l.pass...)
	t.allowModelsIn(passed...)
	t.Sandbox.Env = slices.Concat(passed, t.Sandbox.Env)
	return sandbox.Cmd{Argv: l.argv, Dir: t.Dir, Env: slices.Concat(t.Sandbox.Environment(), l.env, h.env), Policy: t.Sandbox.Policy, Grace: grace}
}

// inHome is the whole path of something in the sandbox's home folder.
func (t *turn) inHome(name string) string { return filepath.Join(t.Sandbox.Home, name) }

// lend links the named entries of the user's folder into the folder to, in the
// sandbox's home, for reading. What they link to in turn, as skills often do, is readable too.
func (t *turn) lend(from, to, names string) {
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

// lendPlugins is lend for a folder of plugins, without their data. That may hold
// logins, and a plugin's hooks run only if the harness can make a folder for it.
func (t *turn) lendPlugins(from, to string) {
	entries, _ := os.ReadDir(filepath.Join(from, "plugins")) // the user may have none
	for _, entry := range entries {
		if entry.Name() != "data" {
			t.lend(filepath.Join(from, "plugins"), filepath.Join(to, "plugins"), entry.Name())
		}
	}
}

// lendInstructions is lend for one file of instructions, and for those that it imports.
func (t *turn) lendInstructions(from, to, name string) {
	for _, file := range t.withImports(filepath.Join(from, name)) {
		if inside, found := strings.CutPrefix(file, from+"/"); found {
			t.lend(from, to, inside)
		} else {
			t.Sandbox.Show(file)
		}
	}
}

// withImports lists a file of instructions, and those that it imports with @PATH at any depth.
func (t *turn) withImports(file string) []string {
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
func (t *turn) importsOf(file string) []string {
	prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(string(readState(file)), "")
	var found []string
	for _, m := range regexp.MustCompile(`(?:^|\s)@(\S*\w)`).FindAllStringSubmatch(prose, -1) {
		if path := t.expand(m[1]); filepath.IsAbs(path) {
			found = append(found, path)
		} else { // a harness may start from a link, or from its target
			found = append(found, filepath.Join(filepath.Dir(file), path), filepath.Join(filepath.Dir(paths.Resolve(file)), path))
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return !paths.IsFile(path) })
}

// expand resolves a leading ~ as the user meant it.
func (t *turn) expand(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(t.Sandbox.Env.Get("HOME"), rest)
	}
	return path
}

// lendSharedSkills lends the skills that several harnesses read.
func (t *turn) lendSharedSkills() { t.lend(t.expand("~/.agents"), ".agents", "skills") }

// keep links name, in the sandbox's home, to a folder that outlasts the session, so that the harness can resume.
func (t *turn) keep(name, folder string) error {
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

// allowModelsIn allows the addresses at which settings, variables or arguments say that a model is.
func (t *turn) allowModelsIn(texts ...string) {
	address := regexp.MustCompile(`(?i)(?:base_?url|endpoint)\w*["']?\s*[:=]\s*["']?(https?://[^"'\s]+)`)
	for _, m := range address.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		t.Sandbox.Allow(proxy.HostsOf(m[1])...)
	}
}

// showHooks opens the scripts that the commands in JSON settings run.
func (t *turn) showHooks(settings string) {
	for _, m := range regexp.MustCompile(`"command"\s*:\s*("(?:\\.|[^"\\])*")`).FindAllStringSubmatch(settings, -1) {
		var line string
		if json.Unmarshal([]byte(m[1]), &line) == nil {
			t.Sandbox.ShowScripts(line)
		}
	}
}

// hasServer reports whether the session has one of the user's own MCP servers.
// They hold credentials for other services, so a sandboxed one has only those that its persona names.
func (t turn) hasServer(name string) bool {
	return t.Sandbox.Home == "" || job.HasName(t.Tuning.UsersServers, name)
}

// namedServers takes a JSON object of the user's MCP servers, and returns it with
// only those that the session has. It opens their programs and addresses.
func (t *turn) namedServers(all json.RawMessage) json.RawMessage {
	servers := objectOf(all)
	maps.DeleteFunc(servers, func(name string, _ json.RawMessage) bool { return !t.hasServer(name) })
	for _, entry := range servers {
		var server struct {
			Command      json.RawMessage // a program, or a whole command line
			Args         []string
			URL, HTTPURL string
		}
		decodeEvent(entry, &server)
		argv := make([]string, 1)
		if json.Unmarshal(server.Command, &argv[0]) != nil {
			decodeEvent(server.Command, &argv)
		}
		t.Sandbox.ShowCommand(append(argv, server.Args...)...)
		t.Sandbox.Allow(proxy.HostsOf(server.URL, server.HTTPURL)...)
	}
	return json.RawMessage(toJSON(servers))
}

// jsonObject is a JSON object, opened one level.
type jsonObject = map[string]json.RawMessage

// objectOf is empty for anything but an object.
func objectOf(text []byte) jsonObject {
	var object jsonObject
	if json.Unmarshal(text, &object) != nil || object == nil {
		return jsonObject{}
	}
	return object
}

// harmless reports whether a variable in the user's settings may reach a session.
// The harness's own may, which start with one of these prefixes, and others unless they hold a secret.
func harmless(name, value string, ownPrefixes ...string) bool {
	own := slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return own || len(redact.SecretsIn([]string{name + "=" + value})) == 0 && redact.New().String(value) == value
}
