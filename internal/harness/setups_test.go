package harness

import (
	"encoding/json"
	"fmt"
	"hb/internal/harness/adapter"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A setup is what the conformance suite must know of one harness.
type setup struct {
	patience      time.Duration // ample for it to start on a busy machine
	instructions  string        // the file in a repository that it reads
	userModel     string
	lowEffort     string // how a request says so, if not as most do
	beforeAt      string // what the adapter puts before an at sign
	hidesCommands bool   // it does not report its tool calls
	// tune gives the user userModel, userRule, userSkill and the MCP server "notes".
	tune func(x *subject)
}

const (
	userRule  = "A rule of the user's."
	userSkill = "A skill of the user's."
	skillFile = "---\nname: tidy\ndescription: " + userSkill + "\n---\nTidy up.\n"
	mcpAnswer = "An answer from the user's server."
	mcpServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method, params} = JSON.parse(line)
	const result = {
		"initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}},
		"tools/list": {tools: [{name: "lookup", inputSchema: {type: "object", properties: {}}}]},
		"tools/call": {content: [{type: "text", text: "` + mcpAnswer + `"}]},
	}[method]
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...result ? {result} : {error: {code: -32601, message: method}}}))
})`
)

// tuned gives the user their setup, and the persona the user's server.
func (x *subject) tuned() {
	x.tune(x)
	x.Tuning.UsersServers = []string{"notes"}
}

var setups = map[string]setup{
	"claude": {patience: 15 * time.Second, instructions: "CLAUDE.md", userModel: "claude-sonnet-4-6", tune: func(x *subject) {
		x.write(x.userHome, ".claude/settings.json", `{"model":"`+x.userModel+`"}`)
		x.write(x.userHome, ".claude/CLAUDE.md", userRule)
		x.write(x.userHome, ".claude/skills/tidy/SKILL.md", skillFile)
		x.write(x.userHome, ".claude.json", fmt.Sprintf(`{"mcpServers":{"notes":{"command":"node","args":[%q]}}}`, x.write(x.userHome, "notes.js", mcpServer)))
	}},
	"codex": {patience: 15 * time.Second, instructions: "AGENTS.md", userModel: "gpt-5.4", tune: func(x *subject) {
		config := strings.Replace(x.read(x.userHome, ".codex/config.toml"), "gpt-5.5", x.userModel, 1)
		x.write(x.userHome, ".codex/skills/tidy/SKILL.md", skillFile)
		x.write(x.userHome, ".codex/config.toml", fmt.Sprintf("developer_instructions = %q\n%s[mcp_servers.notes]\ncommand = 'node'\nargs = [%q]\nrequired = true\n",
			userRule, config, x.write(x.userHome, "notes.js", mcpServer)))
	}},
	"opencode": opencodeSetup,
	"gemini":   geminiSetup,
	"openclaw": openclawSetup,
	"command":  {patience: 2 * time.Second},
}

const agentArgument = "scripted-agent"

// scriptedAgent is a command that works with the model at url: this test binary, in runAgent.
func scriptedAgent(t *testing.T, url string) []string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, agentArgument, url}
}

// runAgent is the least that makes an agent of the Responses API. It returns its exit status.
func runAgent(url string) int {
	prompt, _ := io.ReadAll(os.Stdin)
	tools := `[{"name":"exec_command"}]`
	if os.Getenv("HB_WRAP_UP") == "1" {
		tools = "[]"
	}
	for {
		reply, err := http.Post(url+"/v1/responses", "application/json", strings.NewReader(`{"tools":`+tools+`,"input":`+adapter.ToJSON(string(prompt))+`}`))
		if err != nil || reply.StatusCode != http.StatusOK {
			return 75
		}
		events, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		var item struct {
			Arguments string
			Content   []struct{ Text string }
		}
		_, rest, _ := strings.Cut(string(events), `"item":`)
		if json.NewDecoder(strings.NewReader(rest)).Decode(&item) != nil {
			return 1
		}
		var call struct{ Cmd string }
		if json.Unmarshal([]byte(item.Arguments), &call) != nil {
			fmt.Println(item.Content[0].Text)
			return 0
		}
		output, _ := exec.Command("sh", "-c", call.Cmd).CombinedOutput()
		fmt.Printf("%s\n%s", call.Cmd, output)
	}
}
