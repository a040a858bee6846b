package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"hb/internal/git"
)

// module is a submodule of the tree.
type module struct {
	Path   string `json:"path"`
	Commit string `json:"commit"`
	Mirror string `json:"mirror"`           // its name in modulesDir
	Absent string `json:"absent,omitempty"` // why it is not checked out
}

// modulesDir holds the mirrors of the repository's submodules. They are apart
// from the mirrors of configured repositories, which hold unpushed work.
func (s Site) modulesDir() string { return strings.TrimSuffix(s.Mirror.Dir, ".git") + ".modules" }

func mirrorName(address string) string {
	return fmt.Sprintf("%.6x.git", sha256.Sum256([]byte(address)))
}

// inModule is s with a submodule's mirror in place of its own. Only GitHub's host gets the token.
func (s Site) inModule(name, address string) Site {
	token := s.Mirror.Token
	if origin(address) != origin(s.Mirror.URL) {
		token = nil
	}
	s.Mirror = git.NewMirror(filepath.Join(s.modulesDir(), name), address, token)
	return s
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}

// webAddress turns the url of a submodule of parent into one for HTTP, or "" if it has none.
func webAddress(raw, parent, github string) string {
	if strings.HasPrefix(raw, "./") || strings.HasPrefix(raw, "../") {
		raw, _ = url.JoinPath(parent, raw) // "" is refused below
	} else if host, rest, ok := strings.Cut(raw, ":"); ok && !strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, ":") {
		raw = "ssh://" + host + "/" + strings.TrimPrefix(rest, "/")
	}
	u, err := url.Parse(raw)
	home, bad := url.Parse(github)
	if err != nil || bad != nil || u.Host == "" {
		return ""
	}
	switch u.Scheme {
	case "ssh", "git":
		u.Scheme, u.Host = "https", u.Hostname()
	case "http", "https":
	default:
		return ""
	}
	if strings.EqualFold(u.Host, home.Host) {
		u.Scheme = home.Scheme
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// links lists a commit's submodules.
func (s Site) links(ctx context.Context, commit string) ([]module, error) {
	out, err := s.mirror().Run(ctx, "ls-tree", "-r", "-d", "-z", commit)
	var links []module
	for _, entry := range fields(out) {
		if rest, ok := strings.CutPrefix(entry, "160000 commit "); ok {
			id, dir, _ := strings.Cut(rest, "\t")
			links = append(links, module{Path: dir, Commit: id, Mirror: mirrorName(dir)})
		}
	}
	return links, err
}

// addresses reads a commit's .gitmodules as a map from path to url.
func (s Site) addresses(ctx context.Context, commit string) map[string]string {
	out, _ := s.mirror().Run(ctx, "config", "-z", "--no-includes", "--blob", commit+":.gitmodules", "--list") // there may be none
	settings, urls := map[string]string{}, map[string]string{}
	for _, entry := range fields(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	for key, dir := range settings {
		if name, ok := strings.CutSuffix(key, ".path"); ok && settings[name+".update"] != "none" {
			urls[dir] = settings[name+".url"]
		}
	}
	return urls
}

// fetchModules mirrors the submodules of a commit of parent, which lies at dir.
// At every level the addresses come from trusted, the commit that the base branch has.
func (s Site) fetchModules(ctx context.Context, dir, trusted, commit string, parent Site, depth int) ([]module, error) {
	const deepest = 4
	links, err := parent.links(ctx, commit)
	if len(links) == 0 || depth > deepest {
		return nil, err
	}
	urls, pins := parent.addresses(ctx, trusted), map[string]string{}
	pinned, _ := parent.links(ctx, trusted) // without that commit, urls is empty too
	for _, m := range pinned {
		pins[m.Path] = m.Commit
	}
	var all []module
	for _, m := range links {
		address, pin := webAddress(urls[m.Path], parent.Mirror.URL, s.Mirror.URL), pins[m.Path]
		m.Path = path.Join(dir, m.Path)
		if address == "" {
			m.Absent = "the base branch gives no address that hb may fetch it from"
			all = append(all, m)
			continue
		}
		m.Mirror = mirrorName(address)
		sub := s.inModule(m.Mirror, address)
		err := sub.fetchCommit(ctx, m.Commit)
		if ctx.Err() != nil || sub.Mirror.Token != nil && errors.Is(err, git.ErrUnreachable) {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		if err != nil {
			m.Absent, _, _ = strings.Cut(strings.TrimPrefix(err.Error(), git.ErrUnreachable.Error()+": "), "\n")
			all = append(all, m)
			continue
		}
		inner, err := s.fetchModules(ctx, m.Path, pin, m.Commit, sub, depth+1)
		if err != nil {
			return nil, err
		}
		all = append(append(all, m), inner...)
	}
	return all, nil
}

// fetchCommit goes to the network only for a commit that is not known to be published.
func (s Site) fetchCommit(ctx context.Context, commit string) error {
	if s.reaches(ctx, commit, heads, tags) {
		return nil
	}
	if err := s.Mirror.Fetch(ctx, heads+"*", tags+"*"); err != nil || s.reaches(ctx, commit, heads, tags, saved) {
		return err
	}
	return fmt.Errorf("no branch or tag of %s holds the commit %.7s", s.Mirror.URL, commit)
}

// reaches reports whether a ref under one of the prefixes holds the commit.
func (s Site) reaches(ctx context.Context, commit string, prefixes ...string) bool {
	out, _ := s.mirror().Run(ctx, append([]string{"for-each-ref", "--count=1", "--contains", commit}, prefixes...)...) // fails for an unknown commit
	return out != ""
}

func moduleNote(modules []module) string {
	if len(modules) == 0 {
		return ""
	}
	note := "Changes inside a submodule cannot be pushed: make none, and say so if the job needs one."
	for _, m := range modules {
		if m.Absent != "" {
			note += fmt.Sprintf(" The submodule %#q is not checked out: %s.", m.Path, strings.TrimSuffix(m.Absent, "."))
		}
	}
	return note
}
