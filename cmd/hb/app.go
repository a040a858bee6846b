package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/setup"
	"hb/internal/config"
	"hb/internal/job"
)

// longestAppName is GitHub's limit.
const longestAppName = 34

type appOptions struct {
	setup.AppOptions
	noBrowser, noConfig, json bool
}

func newAppCommand(a *app) *cobra.Command {
	var opts appOptions
	create := &cobra.Command{
		Use:   "create",
		Short: "Register a GitHub App for hb, and save its key",
		Long: `Register a GitHub App for hb, and save its key.

You confirm the App in a browser on this machine, and then install it. hb adds
it to the config, and from then on acts as the App for that owner.`,
		Example: "  hb app create\n  hb app create --owner acme-labs --webhook-url https://hb.example.com/",
		RunE:    func(cmd *cobra.Command, _ []string) error { return runAppCreate(cmd.Context(), a, opts) },
	}
	f := create.Flags()
	f.StringVar(&opts.Owner, "owner", "", "the organization's `login` (default the repository's owner)")
	f.BoolVar(&opts.Personal, "personal", false, "the owner is your own account, whose Projects no App can reach")
	f.StringVar(&opts.Name, "name", "", "the App's `name` (default hb-OWNER)")
	f.StringVar(&opts.Webhook, "webhook-url", "", "have GitHub send events to this `address`")
	f.StringVar(&opts.KeyDir, "key-dir", "", "save the secrets in this `folder` (default ~/.config/hb/apps)")
	f.BoolVar(&opts.noBrowser, "no-browser", false, "only print the address to open")
	f.BoolVar(&opts.noConfig, "no-config", false, "print the config entry instead of adding it")
	f.BoolVar(&opts.json, "json", false, "print JSON")
	cmd := &cobra.Command{Use: "app", Short: "Let hb act as a GitHub App", Example: "  hb app create"}
	cmd.AddCommand(create)
	return cmd
}

// complete fills in the defaults from cfg, which may be nil, and checks the flags.
func (o *appOptions) complete(cfg *config.Config) error {
	o.Host = config.DefaultHost()
	if cfg != nil {
		o.Host, o.Owner = cfg.Repos[0].Host, cmp.Or(o.Owner, cfg.Repos[0].Owner)
		if old, found := cfg.App(o.Owner); found && !o.noConfig {
			return usagef("%s already has App %d; remove it from `apps`, or pass --no-config", o.Owner, old.ID)
		}
		if o.Personal && cfg.Project != nil && !o.noConfig && job.SameName(cfg.Project.Owner, o.Owner) {
			return usagef("no App can reach a user's Project, such as %s; keep your token, or move the Project to an organization", cfg.Project)
		}
	}
	o.Name = cmp.Or(o.Name, fmt.Sprintf("%.*s", longestAppName, "hb-"+o.Owner))
	switch hook, err := url.Parse(o.Webhook); {
	case !config.IsName(o.Owner, "-_"):
		return usagef("pass --owner with the login of an organization, such as acme")
	case utf8.RuneCountInString(o.Name) > longestAppName:
		return usagef("--name is longer than the %d characters that GitHub allows; shorten it", longestAppName)
	case o.Webhook != "" && (err != nil || hook.Host == "" || hook.Scheme != "https" && hook.Scheme != "http"):
		return usagef("--webhook-url is not a web address; write it like https://hb.example.com/")
	}
	return nil
}

func runAppCreate(ctx context.Context, a *app, opts appOptions) error {
	// With --owner, the App can come before the config.
	var cfg *config.Config
	src, unusable := a.editable(ctx)
	if unusable == nil {
		cfg, unusable = config.Load(src)
	}
	if unusable != nil && opts.Owner == "" {
		return fmt.Errorf("%w\nOr pass --owner", unusable)
	}
	if err := opts.complete(cfg); err != nil {
		return err
	}
	opts.Checkout, opts.Show = src.Checkout, func(address string) {
		fmt.Fprintf(a.stderr, "Open this in a browser on this machine, and confirm the App:\n  %s\n", address)
		if !opts.noBrowser {
			setup.Browse(address)
		}
	}
	created, err := setup.CreateApp(ctx, opts.AppOptions)
	if err != nil {
		return err
	}
	added := cfg != nil && !opts.noConfig
	if added {
		if err := config.AddApp(src, created.Entry()); err != nil {
			added = false
			fmt.Fprintln(a.stderr, "The config is unchanged:", err)
		}
	}
	if opts.json {
		return a.printJSON(struct {
			setup.CreatedApp
			Configured bool `json:"configured"`
		}{created, added})
	}
	a.printf("Created %s, App %d.\nPrivate key: %s\n", created.Slug, created.ID, created.Key)
	if created.SecretFile != "" {
		a.printf("Webhook secret: %s\n", created.SecretFile)
	}
	if added {
		a.printf("Added it to `apps` in %s.\n", src.Path(config.FileName))
	} else {
		a.printf("Add it to the config:\n  apps:\n    - %s\n", created.Entry().Entry())
	}
	a.printf("Install it before the next beat: %s\n", created.InstallURL)
	return nil
}
