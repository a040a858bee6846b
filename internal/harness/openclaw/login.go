package openclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/paths"
)

// OpenClaw keeps its logins in SQLite databases, beside its chats and the logins of other services.
// These scripts work on them with the SQLite that comes with Node, which OpenClaw needs anyway.
const (
	// openStore opens the user's database. Without a log beside it, nothing
	// is using it, and "immutable" keeps SQLite from leaving files there.
	openStore = `
const fs = require("node:fs"), { DatabaseSync } = require("node:sqlite");
const [source, target, storeFile] = process.argv.slice(1);
const address = require("node:url").pathToFileURL(source);
if (!fs.existsSync(source + "-wal")) address.search = "immutable=1";
const users = new DatabaseSync(address, { readOnly: true, timeout: 10000 });
const schema = users.prepare("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%' ORDER BY type != 'table', rowid").all();
const rows = (table, where) => schema.some(entry => entry.name == table) ? users.prepare("SELECT * FROM " + table + " WHERE " + where).all() : [];
const [shared] = rows("config_machine_state", "state_key = 'authProfiles.store'");
const [agents] = rows("auth_profile_store", "store_key = 'primary'");
`
	// readStore prints the logins.
	readStore = openStore + `console.log(shared?.value_json ?? agents?.store_json ?? "{}");`

	// writeStore makes a database with the same tables, which holds only the logins in storeFile.
	writeStore = openStore + `
const copy = new DatabaseSync(target), store = fs.readFileSync(storeFile, "utf8");
const insert = (table, row) => copy.prepare("INSERT INTO " + table + " (" + Object.keys(row) + ") VALUES (" + Object.keys(row).map(() => "?") + ")").run(...Object.values(row));
copy.exec("BEGIN; PRAGMA user_version = " + users.prepare("PRAGMA user_version").get().user_version);
for (const { name, sql } of schema) {
  // A search index makes some of its tables by itself.
  if (!copy.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(name) && !/USING vec0/i.test(sql)) copy.exec(sql);
}
for (const row of rows("schema_meta", "true")) insert("schema_meta", row);
for (const row of rows("config_machine_state", "state_key = 'auth.sharedStore'")) insert("config_machine_state", row);
if (shared) insert("config_machine_state", { ...shared, value_json: store });
if (agents) insert("auth_profile_store", { ...agents, store_json: store });
copy.exec("COMMIT");
`
	// renew has the user's own OpenClaw renew a login, under the locks that their
	// Gateway also takes. No command does only that, so it calls the interface for plugins.
	renew = `
const fs = require("node:fs"), path = require("node:path");
const [provider, profileId, agentDir] = process.argv.slice(1);
const program = process.env.PATH.split(":").map(dir => path.join(dir, "openclaw")).find(fs.existsSync);
const sdk = require("node:module").createRequire(fs.realpathSync(program)).resolve("openclaw/plugin-sdk/provider-auth-runtime");
import(sdk).then(auth => auth.resolveApiKeyForProvider({ provider, profileId, agentDir, lockedProfile: true, forceRefresh: true })).then(() => process.exit());
`
)

// An openclawStore is the logins in one of OpenClaw's databases.
type openclawStore struct {
	Version  int     `json:"version"`
	Profiles section `json:"profiles"`
}

// copyOpenclawLogins copies from the database that all agents share, and from those of the main agent and the session's.
func copyOpenclawLogins(t *adapter.Turn, f openclawFilter) error {
	const shared, agents = "state/openclaw.sqlite", "openclaw-agent.sqlite"
	folder := openclawFolder(t.Sandbox.Env)
	agentDir := func(id string) string {
		return cmp.Or(t.Expand(f.user.at("agents", "entries", id).text("agentDir")), filepath.Join(folder, "agents", id, "agent"))
	}
	sources := map[string]string{shared: filepath.Join(folder, shared)}
	for _, id := range []string{"main", f.agent} {
		sources[filepath.Join("agents", id, "agent", agents)] = filepath.Join(agentDir(id), agents)
	}
	for name, source := range sources {
		if paths.Missing(source) {
			continue
		}
		store, err := ReadOpenclawStore(t, source)
		if err == nil && renewOpenclawLogins(t, f.Logins(store.Profiles), agentDir(f.agent)) {
			store, err = ReadOpenclawStore(t, source)
		}
		store.Profiles = f.Logins(store.Profiles)
		if err == nil && len(store.Profiles) > 0 {
			err = writeOpenclawStore(t, source, filepath.Join(openclawState, name), store)
		}
		if err != nil {
			return fmt.Errorf("copy the logins in %s: %w", source, err)
		}
	}
	return nil
}

func ReadOpenclawStore(t *adapter.Turn, database string) (store openclawStore, err error) {
	text, err := runNode(t, readStore, database)
	if err != nil {
		return store, err
	}
	t.Reveal(string(text))
	err = json.Unmarshal(text, &store)
	return store, err
}

// writeOpenclawStore builds the database where the agent cannot write, since SQLite would follow a link of its making.
func writeOpenclawStore(t *adapter.Turn, source, name string, store openclawStore) error {
	scratch, err := os.MkdirTemp(t.Login, "openclaw-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it holds only what the session gets
	database, storeFile := filepath.Join(scratch, "copy.sqlite"), filepath.Join(scratch, "store.json")
	t.Reveal(adapter.ToJSON(store))
	if err := os.WriteFile(storeFile, []byte(adapter.ToJSON(store)), 0o600); err != nil {
		return err
	}
	if _, err := runNode(t, writeStore, source, database, storeFile); err != nil {
		return err
	}
	content, err := os.ReadFile(database)
	if err != nil {
		return err
	}
	return t.Sandbox.WriteFile(name, string(content))
}

// renewOpenclawLogins renews those that would run out during the session, and reports whether it tried any.
func renewOpenclawLogins(t *adapter.Turn, profiles section, agentDir string) (tried bool) {
	const margin = 10 * time.Minute // OpenClaw gives a token up five minutes before its end
	for id := range profiles {
		profile := profiles.at(id)
		expires, _ := profile["expires"].(float64) // in milliseconds
		if profile.text("type") != "oauth" || time.Until(time.UnixMilli(int64(expires))) > t.Limits.Time+margin {
			continue
		}
		tried = true
		if _, err := runNode(t, renew, profile.text("provider"), id, agentDir); err != nil {
			t.Emit(job.Info, fmt.Sprintf("OpenClaw could not renew the login %s: %v", id, err))
		}
	}
	return tried
}

// runNode runs a script outside the sandbox, with the Node that is on the session's PATH.
func runNode(t *adapter.Turn, script string, args ...string) ([]byte, error) {
	argv := append([]string{"/usr/bin/env", "node", "--no-warnings", "--eval", script, "--"}, args...)
	out, err := adapter.Outside(t.UsersEnv(Adapter{}.Info()), argv...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("node failed (%w): %.600s", err, job.OneLine(string(exit.Stderr)))
	}
	return out, err
}
