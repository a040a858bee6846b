package openclaw

import (
	"errors"
	"fmt"
	"hb/internal/harness/adapter"
	"path/filepath"
	"slices"
)

// These are in the sandbox's home folder.
const (
	openclawState = ".openclaw"
	OpenclawCopy  = openclawState + "/openclaw.json"
	preload       = openclawState + "/private-locks.cjs"
)

// privateLocks is a script that Node loads before OpenClaw, to move its locks into
// the session's state folder. No setting moves them from /tmp/openclaw-state-locks-UID, where an
// agent could hold a lock or leave a link for the user's own OpenClaw. That folder stays closed,
// so a release that ignores this script fails to start.
const privateLocks = `const key = Symbol.for("openclaw.stateDatabaseCoordinator");
Object.defineProperty(Object.getPrototypeOf(globalThis), key, {
  set(coordinator) {
    const scope = coordinator.coordinatorRuntimeDirectories;
    const current = scope.getStore.bind(scope);
    scope.getStore = () => current() ?? { directory: __dirname, keepAlive: true };
    Object.defineProperty(globalThis, key, { value: coordinator, writable: true, configurable: true });
  },
});
`

func (Adapter) Furnish(t *adapter.Turn) (adapter.Home, error) {
	if err := t.Sandbox.Remove(openclawState); err != nil {
		return adapter.Home{}, err
	}
	filter, err := newOpenclawFilter(t)
	if err != nil {
		return adapter.Home{}, err
	}
	config := filter.config()
	text := adapter.ToJSON(config)
	t.Reveal(text)
	t.AllowModelsIn(adapter.ToJSON(config["models"]), adapter.ToJSON(config["env"]))
	for _, name := range filter.providers {
		t.Sandbox.Allow(adapter.ProviderHosts(name, t.Sandbox.Env)...)
	}
	lendOpenclawSkills(t, config.at("skills", "load"))
	h := adapter.Home{
		Copies: []string{t.InHome(openclawState)},
		Env: []string{
			"OPENCLAW_STATE_DIR=" + t.InHome(openclawState),
			"OPENCLAW_CONFIG_PATH=" + t.InHome(OpenclawCopy),
			fmt.Sprintf("NODE_OPTIONS=--require %q %s", t.InHome(preload), t.Sandbox.Env.Get("NODE_OPTIONS")),
		},
	}
	if err := errors.Join(t.Sandbox.WriteFile(preload, privateLocks), t.Sandbox.WriteFile(OpenclawCopy, text)); err != nil {
		return adapter.Home{}, err
	}
	return h, copyOpenclawLogins(t, filter)
}

// lendOpenclawSkills lends the usual folders of skills, and those that the config's skills.load names.
func lendOpenclawSkills(t *adapter.Turn, load section) {
	t.Lend(openclawFolder(t.Sandbox.Env), openclawState, "skills")
	t.LendSharedSkills()
	for _, folder := range slices.Concat(textsOf(load["extraDirs"]), textsOf(load["allowSymlinkTargets"])) {
		folder = t.Expand(folder)
		if filepath.IsAbs(folder) {
			t.Sandbox.Show(folder)
		}
	}
}
