// Package settings reads and changes the config for `hb config` and the page.
package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/notify"
	"hb/internal/redact"
	"hb/persona"
)

// Set changes one key of the config on disk, if it and the personas then load.
// The caveats say what else the change does, or why it is not yet in force. configDir is --config.
func Set(ctx context.Context, configDir, key, value string) (settings []config.Setting, caveats []string, err error) {
	src, err := config.Editable(ctx, ".", configDir)
	if err != nil {
		return nil, nil, err
	}
	settings, err = config.Set(src, key, value, func(cfg *config.Config) error {
		_, err := persona.With(src, cfg)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nNothing was changed", err)
	}
	inForce, err := config.Locate(ctx, ".", configDir)
	if err != nil || inForce.Shadowed {
		caveats = append(caveats, "This is not the default branch, and its config differs from the one there. "+
			"A lower limit holds at once; any other change takes effect once it is committed there.")
	}
	if err := config.Keep(ctx, inForce, settings); err != nil {
		return nil, nil, fmt.Errorf("the file is changed, but the change may not outlast a commit on another branch: %w", err)
	}
	for _, s := range settings {
		if strings.HasPrefix(s.Origin, "$") {
			caveats = append(caveats, fmt.Sprintf("The file is changed, but %s overrides it here.", s.Origin))
		}
	}
	return settings, caveats, nil
}

// List lists the settings in force, with what may be secret masked.
func List(ctx context.Context, m *machine.Machine) ([]config.Setting, error) {
	src, err := config.Locate(ctx, ".", m.ConfigDir)
	if err != nil {
		return nil, err
	}
	settings, err := config.Get(src, "")
	secrets := redact.FromEnviron()
	for i, s := range settings {
		text := secrets.String(s.Text)
		if s.Key == "notify" && !m.Config.NotifyTo.IsURL() && text != string(notify.Off) && text != string(notify.Desktop) {
			text = "a command" // it often holds a webhook's address
		}
		if text != s.Text {
			settings[i].Text = text
			settings[i].Value, _ = json.Marshal(text)
		}
	}
	return settings, err
}
