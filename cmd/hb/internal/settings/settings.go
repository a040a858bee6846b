// Package settings reads and changes the config for `hb config` and the page.
package settings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/notify"
	"hb/internal/redact"
	"hb/persona"
)

// Set changes one key of the config on disk, if it then loads and gives the personas no new fault.
// The caveats say what else the change does, or why it is not yet in force. configDir is --config.
func Set(ctx context.Context, configDir, key, value string) (settings []config.Setting, caveats []string, err error) {
	src, err := config.Editable(ctx, ".", configDir)
	if err != nil {
		return nil, nil, err
	}
	if _, err := src.Read(config.FileName); errors.Is(err, fs.ErrNotExist) && hasConfig(ctx, configDir) {
		return nil, nil, &config.Error{File: src.Path(config.FileName), Problem: "is not on this branch", Remedy: "switch to the default branch, whose config is in force; `hb pause` works from here"}
	}
	var teamErr error
	settings, err = config.Set(src, key, value, func(cfg *config.Config) error {
		_, teamErr = persona.With(src, cfg)
		return causedBy(src, key, teamErr)
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nNothing was changed", err)
	}
	if teamErr != nil {
		caveats = append(caveats, "The file is changed, but could not be fully checked against the personas, which do not load:\n"+redact.Plain(teamErr.Error()))
	}
	inForce, err := config.Locate(ctx, ".", configDir)
	if err != nil || inForce.Shadowed {
		caveats = append(caveats, "This is not the default branch, and hb follows the default branch's config. "+
			"A lower limit holds at once. Any other change is only in this file until it is committed on the default branch.")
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

func hasConfig(ctx context.Context, configDir string) bool {
	inForce, err := config.Locate(ctx, ".", configDir)
	if err == nil {
		_, err = inForce.Read(config.FileName)
	}
	return err == nil
}

// causedBy picks those of the personas' faults that are about key, or that they do not have with the config on disk.
func causedBy(src config.Source, key string, teamErr error) error {
	if teamErr == nil {
		return nil
	}
	before, err := config.Load(src)
	if err != nil {
		before = nil // the personas are then judged on their own
	}
	_, oldErr := persona.With(src, before)
	old := faults(oldErr)
	return errors.Join(slices.DeleteFunc(faults(teamErr), func(fault error) bool {
		mistake, is := errors.AsType[*config.Error](fault)
		aboutKey := is && mistake.File == src.Path(config.FileName) && mistake.Key == key
		return !aboutKey && slices.ContainsFunc(old, func(o error) bool { return o.Error() == fault.Error() })
	})...)
}

// faults takes joined errors apart.
func faults(err error) []error {
	if err == nil {
		return nil
	}
	joined, is := err.(interface{ Unwrap() []error })
	if !is {
		return []error{err}
	}
	var all []error
	for _, one := range joined.Unwrap() {
		all = append(all, faults(one)...)
	}
	return all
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
