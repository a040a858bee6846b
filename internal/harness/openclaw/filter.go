package openclaw

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/subosito/gotenv"
	"github.com/tailscale/hujson"

	"hb/internal/harness/adapter"
	"hb/internal/textfile"
)

// The entries of the user's config that a session gets. They are listed because each
// release of OpenClaw adds services, and many of those keep a secret among their settings.
const (
	agentKeys = `model models modelPolicy params utilityModel imageModel pdfModel pdfMaxMb pdfMaxPages skills experimental
		thinkingDefault fastModeDefault reasoningDefault compaction contextPruning contextInjection contextLimits embeddedAgent
		bootstrapMaxChars bootstrapTotalMaxChars imageMaxDimensionPx imageQuality userTimezone`
	toolKeys = "profile allow alsoAllow deny byProvider exec fs loopDetection toolSearch codeMode updatePlan"
)

// An openclawFilter picks from the user's setup what a session needs.
type openclawFilter struct {
	*adapter.Turn
	user      section           // their whole config
	agent     string            // the one of their agents that `agent exec` runs as
	providers []string          // those that the session may have a login for
	variables map[string]string // from their config and OpenClaw's .env
}

func newOpenclawFilter(t *adapter.Turn) (openclawFilter, error) {
	user, err := readOpenclawConfig(t.Sandbox.Env)
	if err != nil {
		return openclawFilter{}, err
	}
	f := openclawFilter{Turn: t, user: user, agent: openclawAgent(user.at("agents")), variables: map[string]string{}}
	for _, block := range []section{user.at("env"), user.at("env", "vars")} {
		for name, value := range block {
			if text, ok := value.(string); ok {
				f.variables[name] = text
			}
		}
	}
	dotenv := adapter.ReadState(filepath.Join(openclawFolder(t.Sandbox.Env), ".env"))
	for line := range strings.Lines(textfile.Decode(dotenv)) { // one bad line must not lose the rest
		maps.Copy(f.variables, gotenv.Parse(strings.NewReader(line)))
	}
	f.providers = f.namedProviders()
	return f, nil
}

func openclawAgent(agents section) string {
	if id := agents.at("defaults", "systemAgent").text("agentId"); id != "" {
		return id
	}
	entries := agents.at("entries")
	for id := range entries {
		if len(entries) == 1 || entries.at(id)["default"] == true {
			return id
		}
	}
	return "main"
}

// namedProviders are those that the user or the persona sets up or names a model of.
func (f openclawFilter) namedProviders() []string {
	settings, _ := parseJSON5(f.Tuning.Settings) // OpenClaw reports what is wrong with them
	persona := sectionOf(settings)
	models := adapter.ToJSON([]any{f.agents(), persona["agents"], f.Model, f.Tuning.Args})
	var names []string
	for _, m := range regexp.MustCompile(`["=]([\w-]+)/`).FindAllStringSubmatch(models, -1) {
		names = append(names, m[1])
	}
	if len(names) == 0 {
		names = append(names, "openai") // OpenClaw's default
	}
	names = slices.AppendSeq(names, maps.Keys(f.user.at("models", "providers")))
	return slices.AppendSeq(names, maps.Keys(persona.at("models", "providers")))
}

// usesProvider also counts a variant, such as byteplus-plan, which shares the provider's login.
func (f openclawFilter) usesProvider(name string) bool {
	return slices.ContainsFunc(f.providers, func(used string) bool { return used == name || strings.HasPrefix(used, name+"-") })
}

// config is the session's copy of the user's config.
func (f openclawFilter) config() section {
	config := f.user.only("models auth")
	config["agents"] = f.agents()
	config["tools"] = openclawTools(f.user.at("tools"))
	config["skills"] = openclawSkills(f.user.at("skills"))
	config["mcp"] = section{"servers": f.NamedServers([]byte(adapter.ToJSON(f.user.at("mcp", "servers"))))}
	f.resolveSecrets(config.at("models"))
	config["env"] = section{"vars": f.neededVariables(adapter.ToJSON(config) + f.Tuning.Settings)}
	return config
}

func (f openclawFilter) agents() section {
	agents := section{"defaults": f.user.at("agents", "defaults").only(agentKeys)}
	if user := f.user.at("agents", "entries", f.agent); user != nil {
		entry := user.only(agentKeys)
		entry["tools"] = openclawTools(user.at("tools"))
		agents["entries"] = section{f.agent: entry}
	}
	return agents
}

// openclawTools keeps the rules for tools. Of the web tools, whose settings hold keys, it keeps only the switches.
func openclawTools(user section) section {
	tools := user.only(toolKeys)
	if web := user.at("web"); web != nil {
		tools["web"] = switchesOf(web)
	}
	return tools
}

// openclawSkills leaves out each skill's key, variables and settings, which are for other services.
func openclawSkills(user section) section {
	skills := user.only("allowBundled load limits")
	if entries := user.at("entries"); entries != nil {
		skills["entries"] = switchesOf(entries)
	}
	return skills
}

// switchesOf keeps of each entry only whether it is enabled.
func switchesOf(entries section) section {
	switches := section{}
	for name := range entries {
		switches[name] = entries.at(name).only("enabled")
	}
	return switches
}

// neededVariables are those that the settings mention, and the keys of the session's providers.
func (f openclawFilter) neededVariables(settings string) map[string]string {
	needed := map[string]string{}
	for name, value := range f.variables {
		mentioned := strings.Contains(settings, "${"+name+"}") || strings.Contains(settings, `"apiKey":`+adapter.ToJSON(name))
		if mentioned || f.isProvidersVariable(name) {
			needed[name] = value
		}
	}
	return needed
}

func (f openclawFilter) isProvidersVariable(name string) bool {
	m := regexp.MustCompile(`^(\w+?)_(?:API_KEYS?(?:_\w+)?|OAUTH_TOKEN|BASE_URL)$`).FindStringSubmatch(name)
	if m == nil {
		return false
	}
	provider := strings.ReplaceAll(strings.ToLower(m[1]), "_", "-")
	return f.usesProvider(provider) || provider == "gemini" && f.usesProvider("google")
}

// resolveSecrets replaces references with their secrets, since the places that they refer to hold others too.
func (f openclawFilter) resolveSecrets(s section) {
	for key := range s {
		if secret := f.secret(s.at(key)); secret != "" {
			s[key] = secret
		} else {
			f.resolveSecrets(s.at(key))
		}
	}
}

// secret is what a reference to a variable or a file stands for. It is empty for anything else.
func (f openclawFilter) secret(reference section) string {
	id := reference.text("id")
	switch reference.text("source") {
	case "env":
		return cmp.Or(f.Sandbox.Env.Get(id), f.variables[id])
	case "file":
		source := f.user.at("secrets", "providers", reference.text("provider"))
		text := adapter.ReadState(f.Expand(source.text("path")))
		if source.text("mode") == "singleValue" {
			return strings.TrimSpace(string(text))
		}
		return stringAt(text, id)
	}
	return ""
}

// stringAt is the string that a JSON pointer leads to, if there is one.
func stringAt(text []byte, pointer string) (found string) {
	document, err := hujson.Parse(text)
	if err != nil {
		return ""
	}
	if value := document.Find(pointer); value != nil {
		_ = json.Unmarshal(value.Pack(), &found) // anything else leaves it empty
	}
	return found
}

// Logins returns the stored logins of the session's providers, without their refresh tokens.
func (f openclawFilter) Logins(profiles section) section {
	lent := section{}
	for id := range profiles {
		profile := maps.Clone(profiles.at(id))
		if !f.usesProvider(profile.text("provider")) {
			continue
		}
		delete(profile, "refresh")
		for _, field := range []string{"key", "token"} {
			if secret := f.secret(profile.at(field + "Ref")); secret != "" {
				profile[field] = secret
				delete(profile, field+"Ref")
			}
		}
		lent[id] = profile
	}
	return lent
}
