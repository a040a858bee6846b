package heartbeat

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"hb/heartbeat/config"
	"hb/internal/notify"
	"hb/internal/redact"
	"hb/persona"
)

// Configure changes one key of the config on disk, if it and the personas then load.
// The caveats say what else the change does, or why it is not yet in force. configDir is --config.
func Configure(ctx context.Context, configDir, key, value string) (settings []config.Setting, caveats []string, err error) {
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
	if inForce, err := config.Locate(ctx, ".", configDir); err != nil || inForce.Dir == "" {
		caveats = append(caveats, "This is not the default branch. The change takes effect once it is committed there.")
	}
	for _, s := range settings {
		if strings.HasPrefix(s.Origin, "$") {
			caveats = append(caveats, fmt.Sprintf("The file is changed, but %s overrides it here.", s.Origin))
		}
	}
	return settings, caveats, nil
}

// Settings lists the settings in force, with what may be secret masked.
func (r *Runner) Settings(ctx context.Context) ([]config.Setting, error) {
	src, err := config.Locate(ctx, ".", r.ConfigDir)
	if err != nil {
		return nil, err
	}
	settings, err := config.Get(src, "")
	secrets := redact.FromEnviron()
	for i, s := range settings {
		text := secrets.String(s.Text)
		if s.Key == "notify" && !r.NotifyTo.IsURL() && text != string(notify.Off) && text != string(notify.Desktop) {
			text = "a command" // it often holds a webhook's address
		}
		if text != s.Text {
			settings[i].Text = text
			settings[i].Value, _ = json.Marshal(text)
		}
	}
	return settings, err
}
