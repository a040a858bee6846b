package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/harness/claude"
	"hb/internal/harness/codex"
	"hb/internal/job"
)

const (
	serverArgument = "mcp-server"
	// serverVariable is set by TestMain, in hb's environment and not in a request's.
	serverVariable = "WIKI_DOOR"
	serverSecret   = "made-up-value-for-the-server-alone"
	admitted       = "The wiki let the persona in."
)

// serveMCP is a server with one tool, which says whether secret is the right one.
func serveMCP(in io.Reader, out io.Writer, secret string) {
	answer := "The wiki got no secret."
	if secret == serverSecret {
		answer = admitted
	}
	for requests := json.NewDecoder(in); ; {
		var r struct {
			ID     json.RawMessage
			Method string
			Params struct{ ProtocolVersion string }
		}
		if requests.Decode(&r) != nil {
			return
		}
		reply := `"error":{"code":-32601,"message":"no such method"}`
		switch r.Method {
		case "initialize":
			reply = `"result":{"protocolVersion":` + adapter.ToJSON(r.Params.ProtocolVersion) + `,"capabilities":{"tools":{}},"serverInfo":{"name":"wiki","version":"1"}}`
		case "tools/list":
			reply = `"result":{"tools":[{"name":"lookup","inputSchema":{"type":"object","properties":{}}}]}`
		case "tools/call":
			reply = `"result":{"content":[{"type":"text","text":"` + answer + `"}]}`
		}
		if r.ID != nil {
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", r.ID, reply)
		}
	}
}

func (x *subject) usesServer(server job.MCPServer) {
	a, _ := find(x.Harness)
	_, able := a.(adapter.MCPUser)
	x.needs(able && x.tune != nil)
	server.Name, server.Env = "wiki", []string{serverVariable}
	x.Tuning.MCP = []job.MCPServer{server}
	x.play("mcp wiki lookup", "shell env >seen", "say Not yet.", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.wrappedUp("no result")
	x.reachedModel(admitted)
	if slices.ContainsFunc(x.last().Tools, func(tool string) bool { return strings.Contains(tool, "wiki") }) {
		x.Error("the wrap-up had the server")
	}
	l, err := a.Launch(adapter.Turn{Request: x.Request})
	if text := adapter.ToJSON(l.Argv) + x.transcript() + x.read(x.Dir, "seen"); err != nil || strings.Contains(text, serverSecret) {
		x.Errorf("%v; the arguments, the transcript and the shell's environment are %s", err, text)
	}
}

func personasProgram(x *subject) {
	x.usesServer(job.MCPServer{Command: []string{scriptedAgent(x.T, "")[0], serverArgument}})
}

func personasAddress(x *subject) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var reply strings.Builder
		serveMCP(r.Body, &reply, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		w.Header().Set("Content-Type", "application/json")
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else if reply.Len() == 0 {
			w.WriteHeader(http.StatusAccepted)
		}
		fmt.Fprint(w, reply.String())
	}))
	x.Cleanup(server.Close)
	x.usesServer(job.MCPServer{URL: server.URL + "/mcp"})
}

func TestClaudeTakesArgsAndSettings(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.tuned()
	x.Tuning = job.Tuning{UsersServers: []string{"notes"}, Args: []string{"--disallowedTools", "Bash(mkdir *)"}, Settings: `{
		"env": {"COLOUR": "teal"}, "permissions": {"deny": ["Bash(touch *)"]}, "sandbox": {"enabled": true, "failIfUnavailable": true},
		"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo yes >hooked"}]}]}}`}
	x.play("mcp notes lookup", "shell touch denied", "shell mkdir refused", "shell printenv COLOUR >colour", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.absent("denied")
	x.absent("refused")
	x.contains(x.read(x.Dir, "colour")+x.read(x.Dir, "hooked"), "teal", "yes")
	x.reachedModel(mcpAnswer, userRule)
}

func TestCodexTakesArgsAndSettings(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "codex")
	x.tuned()
	x.Effort = "low"
	x.Tuning = job.Tuning{
		UsersServers: []string{"notes"},
		Args:         []string{"-c", `shell_environment_policy.set.SHAPE="round"`, "-c", `model_reasoning_effort="high"`},
		Settings: `developer_instructions = """The persona's
rule."""
sandbox_mode = "read-only"
[shell_environment_policy.set]
COLOUR = "teal"
[mcp_servers.wiki]
command = ` + codex.TomlString(scriptedAgent(t, "")[0]) + `
args = ["` + serverArgument + `"]
required = true`,
	}
	x.play("mcp notes lookup", "mcp wiki lookup", "shell echo $COLOUR $SHAPE >seen", "say Not yet.", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.contains(x.read(x.Dir, "seen"), "teal round")
	x.reachedModel(mcpAnswer, "The wiki got no secret.", "The persona's\nrule.", x.System)
	x.contains(x.last().Body, `"effort":"low"`)
	if tools := adapter.ToJSON(x.last().Tools); strings.Contains(tools, "wiki") || strings.Contains(tools, "notes") {
		t.Errorf("the wrap-up had %s", tools)
	}
}

func TestClaudeLeavesTuningOutOfAnUntrustedSession(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.Access, x.Tuning = job.Untrusted, job.Tuning{
		MCP:      []job.MCPServer{{Name: "wiki", Command: []string{"touch", "served"}}},
		Args:     []string{"--no-such-flag"},
		Settings: `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`,
	}
	x.play("result " + doneResult)
	x.run(job.Finished, job.Done)
	x.absent("served")
	x.absent("hooked")
}

// What required_tools counts as present must reach the model.
func TestClaudeHasTheServersThatItNames(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.tuned()
	x.Sandbox.Env = append(x.Sandbox.Env, "PATH="+os.Getenv("PATH")+":"+filepath.Dir(scriptedAgent(t, "")[0]))
	x.write(x.Dir, ".mcp.json", fmt.Sprintf(`{"mcpServers":{"wiki":{"command":%q,"args":[%q]}}}`, scriptedAgent(t, "")[0], serverArgument))
	x.contains(adapter.ToJSON(claude.Adapter{}.Servers(x.Sandbox.Env, os.DirFS(x.Dir))), "notes", "wiki")
	x.play("mcp notes lookup", "mcp wiki lookup", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.reachedModel(mcpAnswer, "The wiki got no secret.")
}

func TestCodexNamesTheUsersEnabledServers(t *testing.T) {
	x := newTrial(t, "codex")
	x.write(x.userHome, ".codex/config.toml", "[mcp_servers.on]\ncommand = 'a'\n[mcp_servers.off]\ncommand = 'b'\nenabled = false\n")
	if got := (codex.Adapter{}).Servers(x.Sandbox.Env, os.DirFS(x.Dir)); !slices.Equal(got, []string{"on"}) {
		t.Errorf("got %q", got)
	}
}
