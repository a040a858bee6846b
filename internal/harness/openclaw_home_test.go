package harness

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/harness/openclaw"
	"hb/internal/job"
	"hb/internal/sim/model"
)

// In these tests, a session must get each value that starts with "wanted", and none that starts with "private".
func TestOpenclawConfigCopy(t *testing.T) {
	for name, c := range map[string]struct {
		config string
		files  map[string]string
		has    []string
	}{
		"chats and services": {config: `{channels: {telegram: {botToken: "private"}}, gateway: {auth: {token: "private"}},
			hooks: {token: "private"}, plugins: {entries: {brave: {config: {webSearch: {apiKey: "private"}}}}}, future: "private"}`},
		"models": {
			config: `{models: {providers: {own: {apiKey: "wanted"}}}, agents: {defaults: {model: "own/m", heartbeat: {to: "private"}, sandbox: {ssh: "private"}}}}`,
			has:    []string{`"apiKey":"wanted"`, `"model":"own/m"`},
		},
		"the default agent": {
			config: `{agents: {entries: {work: {default: true, tools: {deny: ["edit"]}, tts: "private"}, family: {model: "private/m"}}}}`,
			has:    []string{`"entries":{"work":{"tools":{"deny":["edit"]}}}`},
		},
		"tools and skills": {
			config: `{tools: {deny: ["edit"], github: "private", web: {search: {enabled: false, apiKey: "private"}}},
				skills: {entries: {mail: {enabled: true, apiKey: "private", env: {A: "private"}, config: {b: "private"}}}}}`,
			has: []string{`"deny":["edit"]`, `"search":{"enabled":false}`, `"mail":{"enabled":true}`},
		},
		"servers": {
			config: `{mcp: {servers: {notes: {env: {A: "${NOTES}"}}, bank: {env: {A: "${BANK}", B: "private"}}}}, env: {vars: {NOTES: "wanted", BANK: "private"}}}`,
			has:    []string{`"NOTES":"wanted"`, `"notes":{`},
		},
		"variables": {
			config: `{agents: {defaults: {model: {primary: "google/m", fallbacks: ["groq/m"]}}}, env: {GROQ_API_KEY: "wanted", BRAVE_API_KEY: "private"}}`,
			files:  map[string]string{".env": "not a variable\nexport GEMINI_API_KEY='wanted'\nOPENCLAW_GATEWAY_TOKEN=private\nOPENAI_API_KEY=private\n"},
			has:    []string{`"GROQ_API_KEY":"wanted"`, `"GEMINI_API_KEY":"wanted"`},
		},
		"references": {
			config: `{secrets: {providers: {mine: {source: "file", path: "~/.openclaw/secrets.json"}}}, models: {providers: {
				a: {apiKey: {source: "file", provider: "mine", id: "/a"}}, b: {apiKey: {source: "env", provider: "default", id: "B"}}}}}`,
			files: map[string]string{"secrets.json": `{"a": "wanted-a", "chat": "private"}`, ".env": "B=wanted-b"},
			has:   []string{`"apiKey":"wanted-a"`, `"apiKey":"wanted-b"`},
		},
		"includes": {
			config: `{$include: ["parts/a.json5"], tools: {deny: ["second"]}}`,
			files: map[string]string{
				"parts/a.json5": `{tools: {deny: {$include: "b.json5"}}, channels: {token: "private"}}`,
				"parts/b.json5": `["first"]`,
			},
			has: []string{`"deny":["first","second"]`},
		},
		"JSON5": {
			config: "/* it's mine */ {models: {a:'it\\'s \"\\x41\" // b\\\nc', n: [+1, .5, 0x10, 1e3,], e: [], t: true}} // end",
			has:    []string{`{"a":"it's \"A\" // bc","e":[],"n":[1,0.5,16,1000],"t":true}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, "openclaw")
			x.Tuning.UsersServers = []string{"notes"}
			x.write(x.userHome, ".openclaw/openclaw.json", c.config)
			for file, text := range c.files {
				x.write(x.userHome, ".openclaw/"+file, text)
			}
			moved, _, err := adapter.MoveIn(openclaw.Adapter{}, adapter.Turn{Request: x.confined()})
			if err != nil {
				t.Fatal(err)
			}
			copied := x.read(moved.Sandbox.Home, openclaw.OpenclawCopy)
			x.contains(copied, c.has...)
			if strings.Contains(copied, "private") {
				t.Errorf("the copy is %s", copied)
			}
		})
	}
}

func TestOpenclawBrokenConfig(t *testing.T) {
	for config, want := range map[string]string{
		`{models: `:                     "openclaw.json",
		`[]`:                            "not a JSON5 object",
		`{$include: "openclaw.json"}`:   "circle",
		`{$include: "missing.json"}`:    "missing.json",
		`{$include: "../outside.json"}`: "OPENCLAW_INCLUDE_ROOTS",
	} {
		x := newTrial(t, "openclaw")
		x.write(x.userHome, "outside.json", "{}")
		x.write(x.userHome, ".openclaw/openclaw.json", config)
		x.contains(x.run(job.Crashed, "").Detail, want)
	}
}

// asOpenclawUser runs a program in the user's own home.
func (x *subject) asOpenclawUser(input string, argv ...string) {
	x.Helper()
	cmd := exec.Command("/usr/bin/env", argv...)
	cmd.Dir, cmd.Env, cmd.Stdin = x.userHome, x.Sandbox.Env, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		x.Fatalf("%s: %v\n%s", argv[0], err, out)
	}
}

// storeOpenclawLogins moves the model's key from the config to OpenClaw's database, and then replaces the logins there.
func (x *subject) storeOpenclawLogins(profiles string) {
	config := x.read(x.userHome, ".openclaw/openclaw.json")
	x.asOpenclawUser(model.Login+"\n", "openclaw", "models", "auth", "paste-api-key", "--provider=scripted")
	x.write(x.userHome, ".openclaw/openclaw.json", strings.Replace(config, fmt.Sprintf("apiKey: %q, ", model.Login), "", 1))
	const replace = `const db = new (require("node:sqlite").DatabaseSync)(".openclaw/state/openclaw.sqlite");
const update = db.prepare("UPDATE config_machine_state SET value_json = ? WHERE state_key = 'authProfiles.store'");
if (update.run(process.argv[1]).changes != 1) throw "OpenClaw keeps its logins elsewhere";
db.exec("INSERT INTO config_machine_state VALUES ('chat', '\"planted-in-the-database\"', 0)");
db.close();`
	x.asOpenclawUser("", "node", "--eval", replace, `{"version":1,"profiles":`+profiles+`}`)
}

func openclawOAuth(provider, access string, left time.Duration) string {
	return fmt.Sprintf(`{"type":"oauth","provider":%q,"access":%q,"refresh":"planted-refresh","expires":%d}`, provider, access, time.Now().Add(left).UnixMilli())
}

// checksums has an entry for each file and folder in dir.
func (x *trial) checksums(dir string) map[string][sha256.Size]byte {
	sums := map[string][sha256.Size]byte{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		sums[path] = sha256.Sum256(content)
		return err
	})
	if err != nil {
		x.Fatal(err)
	}
	return sums
}

func TestOpenclawFindsOnlyItsModelsLogin(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "openclaw")
	x.storeOpenclawLogins(`{"scripted:me":` + openclawOAuth("scripted", model.Login, 24*time.Hour) +
		`,"elevenlabs:me":{"type":"api_key","provider":"elevenlabs","key":"planted-key"}}`)
	x.write(x.userHome, ".openclaw/models.json5", x.read(x.userHome, ".openclaw/openclaw.json"))
	x.write(x.userHome, ".openclaw/openclaw.json", `{$include: "models.json5", channels: {telegram: {botToken: "planted-bot"}},
		gateway: {auth: {token: "planted-token"}}, agents: {entries: {main: {tools: {deny: ["edit"]}}}}}`)
	x.write(x.userHome, ".openclaw/.env", "DISCORD_BOT_TOKEN=planted-variable\n")
	x.write(x.userHome, ".openclaw/credentials/whatsapp/default/creds.json", `"planted-chat"`)
	x.write(x.userHome, ".openclaw/skills/tidy/SKILL.md", skillFile)
	before := x.checksums(x.userHome)
	users := x.userHome + "/.openclaw"
	x.play("shell grep -Rahos -e 'plante[d]-[a-z]*' -e "+model.Login+" ~/.openclaw $TMPDIR "+users+" "+users+"/openclaw.json "+users+"/.env >found; "+
		"ls ~/.openclaw/openclaw-state-locks-* >locks; touch "+users+"/state/new ~/.openclaw/skills/tidy/new; true", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.reachedModel("<name>tidy</name>")
	x.contains(x.read(x.Dir, "locks"), ".lock.sqlite")
	if found := x.read(x.Dir, "found"); strings.Contains(found, "planted") || !strings.Contains(found, model.Login) {
		t.Errorf("the agent found:\n%s", found)
	}
	if after := x.checksums(x.userHome); !maps.Equal(before, after) {
		t.Errorf("the user's home changed from\n%x\nto\n%x", before, after)
	}
}

func TestOpenclawRenewsALoginOutside(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "openclaw")
	x.storeOpenclawLogins(`{"scripted:me":` + openclawOAuth("scripted", "old-access", 12*time.Minute) + `}`)
	x.write(x.userHome, ".openclaw/extensions/scripted/package.json", `{"name":"scripted","version":"1.0.0","type":"module","openclaw":{"extensions":["./index.js"]}}`)
	x.write(x.userHome, ".openclaw/extensions/scripted/openclaw.plugin.json", `{"id":"scripted","providers":["scripted"],"configSchema":{"type":"object"}}`)
	x.write(x.userHome, ".openclaw/extensions/scripted/index.js", `export default {id: "scripted", register: api => api.registerProvider({id: "scripted", label: "Scripted", auth: [],
		refreshOAuth: async old => ({...old, access: "new-access", refresh: "new-refresh", expires: Date.now() + 864e5})})}`)
	x.write(x.userHome, ".openclaw/openclaw.json", strings.Replace(x.read(x.userHome, ".openclaw/openclaw.json"),
		"tools: {", `plugins: {allow: ["scripted"], entries: {scripted: {enabled: true}}}, tools: {`, 1))
	moved, _, err := adapter.MoveIn(openclaw.Adapter{}, adapter.Turn{Request: x.confined()})
	if err != nil {
		t.Fatal(err)
	}
	copied := x.read(moved.Sandbox.Home, ".openclaw/state/openclaw.sqlite")
	if !strings.Contains(copied, "new-access") || strings.Contains(copied, "new-refresh") {
		t.Errorf("the session has the old token, or the refresh token\n%s", x.transcript())
	}
	users, err := openclaw.ReadOpenclawStore(&moved, x.userHome+"/.openclaw/state/openclaw.sqlite")
	if err != nil || !strings.Contains(adapter.ToJSON(users), "new-refresh") {
		t.Errorf("the user has %s: %v", adapter.ToJSON(users), err)
	}
}

// proxyToModel starts a proxy of the user's, behind which every host is the scripted model.
func (x *subject) proxyToModel() string {
	var server *httptest.Server
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			x.model.ServeHTTP(w, r)
			return
		}
		inner, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer func() { _ = inner.Close() }()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = client.Close() }()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, inner) }()
		_, _ = io.Copy(inner, client)
	}))
	x.Cleanup(server.Close)
	return server.URL
}

func TestOpenclawCommitsWithItsAgentsKeyAndARemoteModel(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "openclaw")
	x.write(x.userHome, ".openclaw/openclaw.json", `{agents: {entries: {work: {model: "remote/plain"}}}, tools: {toolSearch: false},
		models: {providers: {remote: {baseUrl: "http://model.test", api: "anthropic-messages", models: [{id: "plain", name: "plain"}]}}}}`)
	// OpenClaw's commands would put a key in the shared database.
	const save = `const [program, key, agentDir] = process.argv.slice(1);
const sdk = require("node:module").createRequire(require("node:fs").realpathSync(program)).resolve("openclaw/plugin-sdk/agent-runtime");
import(sdk).then(auth => auth.saveAuthProfileStore({version: 1, profiles: {"remote:me": {type: "api_key", provider: "remote", key}}}, agentDir));`
	x.asOpenclawUser("", "node", "--eval", save, openclawProgram, model.Login, x.userHome+"/.openclaw/agents/work/agent")
	proxy := x.proxyToModel()
	x.Sandbox.Env = append(x.Sandbox.Env, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy)
	x.Limits.Time = 80 * time.Second
	x.play("shell git -c user.name=owner -c user.email=owner@example.com commit --allow-empty -qm Fix; find ~/.openclaw/ -name 'openclaw*.sqlite' >stores", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.contains(x.git("log", "--format=%s"), "Fix")
	x.contains(x.read(x.Dir, "stores"), "agents/work/agent/openclaw-agent.sqlite")
	if hosts := x.refused(); len(hosts) > 0 {
		t.Errorf("every report would name %s", hosts)
	}
}
