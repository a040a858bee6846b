package harness

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// These are in the sandbox's home folder.
const (
	openclawState   = ".openclaw"
	openclawCopy    = openclawState + "/openclaw.json"
	openclawPreload = openclawState + "/private-locks.cjs"
)

// openclawPrivateLocks is a script that Node loads before OpenClaw, to move its locks into
// the session's state folder. No setting moves them from /tmp/openclaw-state-locks-UID, where an
// agent could hold a lock or leave a link for the user's own OpenClaw. That folder stays closed,
// so a release that ignores this script fails to start.
const openclawPrivateLocks = `const key = Symbol.for("openclaw.stateDatabaseCoordinator");
Object.defineProperty(Object.getPrototypeOf(globalThis), key, {
  set(coordinator) {
    const scope = coordinator.coordinatorRuntimeDirectories;
    const current = scope.getStore.bind(scope);
    scope.getStore = () => current() ?? { directory: __dirname, keepAlive: true };
    Object.defineProperty(globalThis, key, { value: coordinator, writable: true, configurable: true });
  },
});
`

func (openclaw) furnish(t *turn) (home, error) {
	if err := t.Sandbox.Remove(openclawState); err != nil {
		return home{}, err
	}
	filter, err := newOpenclawFilter(t)
	if err != nil {
		return home{}, err
	}
	config := filter.config()
	text := toJSON(config)
	t.reveal(text)
	t.allowModelsIn(toJSON(config["models"]), toJSON(config["env"]))
	for _, name := range filter.providers {
		t.Sandbox.Allow(providerHosts(name, t.Sandbox.Env)...)
	}
	t.lendOpenclawSkills(config.at("skills", "load"))
	h := home{
		copies: []string{t.inHome(openclawState)},
		env: []string{
			"OPENCLAW_STATE_DIR=" + t.inHome(openclawState),
			"OPENCLAW_CONFIG_PATH=" + t.inHome(openclawCopy),
			fmt.Sprintf("NODE_OPTIONS=--require %q %s", t.inHome(openclawPreload), t.Sandbox.Env.Get("NODE_OPTIONS")),
		},
	}
	if err := errors.Join(t.Sandbox.WriteFile(openclawPreload, openclawPrivateLocks), t.Sandbox.WriteFile(openclawCopy, text)); err != nil {
		return home{}, err
	}
	return h, t.copyOpenclawLogins(filter)
}

// lendOpenclawSkills lends the usual folders of skills, and those that the config's skills.load names.
func (t *turn) lendOpenclawSkills(load section) {
	t.lend(openclawFolder(t.Sandbox.Env), openclawState, "skills")
	t.lendSharedSkills()
	for _, folder := range slices.Concat(textsOf(load["extraDirs"]), textsOf(load["allowSymlinkTargets"])) {
		if folder = t.expand(folder); filepath.IsAbs(folder) {
			t.Sandbox.Show(folder)
		}
	}
}
