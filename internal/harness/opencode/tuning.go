package opencode

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/textfile"
)

// Reserved has --pure, which would switch off hb's plugin.
func (Adapter) Reserved() []string {
	return strings.Fields(`--pure --format --dir --title -m --model --variant -c --continue -s --session --fork --command --share
		--attach -i --interactive --mini --demo --auto --yolo --dangerously-skip-permissions -h --help -v --version`)
}

func (Adapter) CheckSettings(text string) error {
	_, err := opencodeConfig(text, "")
	return err
}

// repoFiles are a checkout's settings, in the order that they apply.
func repoFiles() []string {
	return []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}
}

// opencodeConfig adds the plugin to the persona's settings. It patches the text, because the order of rules counts.
func opencodeConfig(settings, plugin string) (string, error) {
	text := bytes.TrimSpace([]byte(textfile.Decode([]byte(settings))))
	if len(text) == 0 {
		text = []byte("{}")
	}
	config, err := hujson.Parse(text)
	if err != nil {
		return "", err
	}
	patch := `{"op":"add","path":"/plugin/-","value":` + adapter.ToJSON((&url.URL{Scheme: "file", Path: plugin}).String()) + `}`
	if config.Find("/plugin") == nil {
		patch = `{"op":"add","path":"/plugin","value":[]},` + patch
	}
	if err := config.Patch([]byte("[" + patch + "]")); err != nil {
		return "", fmt.Errorf("it must be a JSON object, in which any \"plugin\" is a list: %w", err)
	}
	config.Minimize()
	return config.String(), nil
}

func (Adapter) Servers(env environ.List, repo fs.FS) []string {
	enabled := map[string]bool{}
	read := func(text []byte) {
		var config struct {
			MCP map[string]adapter.MCPSwitch
		}
		text, _ = hujson.Standardize([]byte(textfile.Decode(text))) // OpenCode itself reports a broken file
		adapter.DecodeEvent(text, &config)
		for name, server := range config.MCP {
			if _, known := enabled[name]; !known || server.Enabled != nil {
				enabled[name] = server.On()
			}
		}
	}
	folder := opencodeFolder(env)
	for _, path := range []string{folder + "/config.json", folder + "/opencode.json", folder + "/opencode.jsonc", adapter.Passed(env, "OPENCODE_CONFIG")} {
		read(adapter.ReadState(path))
	}
	for _, name := range repoFiles() {
		text, _ := fs.ReadFile(repo, name)
		read(text)
	}
	maps.DeleteFunc(enabled, func(_ string, on bool) bool { return !on })
	return slices.Sorted(maps.Keys(enabled))
}
