package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hb/internal/config"
	"hb/internal/github"
)

// AppOptions say which App to register, and where its secrets go.
type AppOptions struct {
	github.Manifest
	KeyDir   string // "" for hb/apps in the user's config folder
	Checkout string // "" if there is none
	// Show gets the address that the person must open.
	Show func(address string)
}

// CreatedApp is an App whose secrets are on disk.
type CreatedApp struct {
	ID         int64  `json:"id"`
	Slug       string `json:"slug"`
	Owner      string `json:"owner"`
	Key        string `json:"key"`
	SecretFile string `json:"webhook_secret_file,omitempty"`
	InstallURL string `json:"install_url"`
}

// Entry is the App as the config names it. A path under ~ suits other machines too.
func (a CreatedApp) Entry() config.App {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(a.Key, home+"/") {
		a.Key = "~" + a.Key[len(home):]
	}
	return config.App{ID: a.ID, Owner: a.Owner, Key: a.Key}
}

// CreateApp runs GitHub's manifest flow.
func CreateApp(ctx context.Context, opts AppOptions) (created CreatedApp, err error) {
	dir, err := keyDir(opts.KeyDir, opts.Checkout)
	if err != nil {
		return created, err
	}
	err = awaitCode(ctx, opts.Manifest, opts.Show, func(code string) (string, error) {
		// The key is told once, so an interrupt waits until it is saved.
		app, err := opts.Convert(context.WithoutCancel(ctx), code)
		if err == nil {
			created = CreatedApp{ID: app.ID, Slug: app.Slug, Owner: opts.Owner, InstallURL: app.URL + "/installations/new"}
			created.Key, err = saveSecret(dir, fmt.Sprintf("app-%d-*.pem", app.ID), app.Key)
		}
		if err == nil && app.WebhookSecret != "" {
			created.SecretFile, err = saveSecret(dir, fmt.Sprintf("app-%d-*.webhook-secret", app.ID), app.WebhookSecret)
		}
		if err != nil {
			return "", fmt.Errorf("%w; if GitHub's settings list the App, generate a private key there and name it in `apps`", err)
		}
		return created.InstallURL, nil
	})
	return created, err
}

// keyDir proves, before there is a key to lose, that one can be saved.
func keyDir(dir, checkout string) (string, error) {
	const remedy = "pass --key-dir with a folder outside the checkout"
	if dir == "" {
		base := os.Getenv("XDG_CONFIG_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", &config.Error{Problem: err.Error(), Remedy: remedy}
			}
			base = filepath.Join(home, ".config")
		}
		dir = filepath.Join(base, "hb", "apps")
	}
	dir, err := filepath.Abs(dir)
	if err == nil && checkout != "" && strings.HasPrefix(followed(dir)+"/", followed(checkout)+"/") {
		err = errors.New("is in the checkout, where the key could be committed")
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		var probe string
		probe, err = saveSecret(dir, "probe-*", "probe")
		_ = os.Remove(probe)
	}
	if err != nil {
		return "", &config.Error{File: dir, Problem: err.Error(), Remedy: remedy}
	}
	return dir, nil
}

// followed resolves the links in as much of an absolute path as exists.
func followed(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(followed(filepath.Dir(path)), filepath.Base(path))
}

// saveSecret writes a file of mode 0600, under a name that nothing else has.
func saveSecret(dir, pattern, text string) (string, error) {
	f, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	return f.Name(), errors.Join(err, f.Sync(), f.Close())
}
