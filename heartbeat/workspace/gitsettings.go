package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hb/internal/git"
)

// gitSettings are those of the user's that a workspace gets. The rest may hold logins.
type gitSettings struct {
	identity
	others [][2]string // key and value
}

// identity is who commits.
type identity struct{ name, email string }

// user runs git with the user's settings for the checkout.
func (s Site) user() git.Repo {
	if s.Checkout == "" {
		return s.Mirror.Repo
	}
	return git.Repo{Dir: s.Checkout}
}

// gitSettings reads them once for each job.
func (w *Workspace) gitSettings(ctx context.Context) gitSettings {
	if w.settings == nil {
		w.settings = new(w.site.gitSettings(context.WithoutCancel(ctx)))
	}
	return *w.settings
}

func (s Site) gitSettings(ctx context.Context) gitSettings {
	const (
		everywhere = `user\.(name|email)`
		// A checkout's own filters, such as git-crypt's, need files that only the checkout has.
		usersOwn = `core\.(excludesfile|attributesfile|autocrlf|eol)|init\.defaultbranch|filter\..*|diff\..*\.textconv`
	)
	// Git fails if none is set.
	out, _ := s.user().Run(ctx, "config", "-z", "--show-scope", "--get-regexp", "^("+everywhere+"|"+usersOwn+")$")
	var g gitSettings
	for entries := fields(out); len(entries) >= 2; entries = entries[2:] {
		key, value, hasValue := strings.Cut(entries[1], "\n")
		if !hasValue {
			value = "true"
		}
		if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
			value = filepath.Join(os.Getenv("HOME"), rest)
		}
		switch {
		case key == "user.name":
			g.name = value
		case key == "user.email":
			g.email = value
		case entries[0] == "global":
			g.others = append(g.others, [2]string{key, value})
		}
	}
	g.identity = identity{cmp.Or(g.name, "hb"), cmp.Or(g.email, "hb@localhost")}
	return g
}

// files lists the lists of patterns that the settings name.
func (g gitSettings) files() []string {
	var files []string
	for _, setting := range g.others {
		if strings.HasSuffix(setting[0], "file") {
			files = append(files, setting[1])
		}
	}
	return files
}

// text writes the settings as a config file.
func (g gitSettings) text() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace
	var text strings.Builder
	for _, setting := range append([][2]string{{"user.name", g.name}, {"user.email", g.email}}, g.others...) {
		section, name, _ := strings.Cut(setting[0], ".")
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			section, name = fmt.Sprintf(`%s "%s"`, section, quote(name[:dot])), name[dot+1:]
		}
		fmt.Fprintf(&text, "[%s]\n%s = \"%s\"\n", section, name, quote(setting[1]))
	}
	return text.String()
}
