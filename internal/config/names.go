package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"hb/internal/job"
)

// DefaultHost is the host of a repository that is named without one.
func DefaultHost() string {
	return strings.ToLower(cmp.Or(strings.TrimSpace(os.Getenv("GH_HOST")), "github.com"))
}

// ParseRepo reads OWNER/NAME, which is on host, HOST/OWNER/NAME, or any URL
// that git clones from. The error leaves the text out: a URL may hold a token.
func ParseRepo(text, host string) (job.Repo, error) {
	bad := errors.New("is not the name or URL of a GitHub repository")
	path := strings.TrimSpace(text)
	before, after, colon := strings.Cut(path, ":")
	parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
	switch {
	case strings.HasPrefix(after, "//"):
		u, err := url.Parse(path)
		if err != nil {
			return job.Repo{}, bad
		}
		host, path = u.Host, u.Path
		if !strings.HasPrefix(u.Scheme, "http") {
			host = u.Hostname() // the port of SSH is not the API's
		}
	case colon && (strings.Contains(before, "@") || len(parts) == 2):
		host, path = before[strings.LastIndex(before, "@")+1:], after
	case len(parts) == 3:
		host, path = parts[0], parts[1]+"/"+parts[2]
	}
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	if !IsName(host, "-_.:") || !IsName(owner, "-_") || !IsName(name, "-_.") {
		return job.Repo{}, bad
	}
	return job.Repo{Host: canonicalHost(host), Owner: owner, Name: name}, nil
}

// ParseProject reads OWNER/NUMBER, or the URL of a Project on host.
func ParseProject(text, host string) (Project, error) {
	parts := strings.Split(strings.TrimSpace(text), "/")
	if u, err := url.Parse(strings.TrimSpace(text)); err == nil && u.Host != "" {
		if canonicalHost(u.Host) != host {
			return Project{}, fmt.Errorf("is on %s, but the repository is on %s", u.Host, host)
		}
		parts = strings.Split(strings.Trim(u.Path, "/"), "/")
		if len(parts) >= 4 && (parts[0] == "orgs" || parts[0] == "users") && parts[2] == "projects" {
			parts = []string{parts[1], parts[3]}
		}
	}
	if len(parts) == 2 && IsName(parts[0], "-_") {
		if n, err := strconv.ParseInt(parts[1], 10, 32); err == nil && n > 0 {
			return Project{Owner: parts[0], Number: int(n)}, nil
		}
	}
	return Project{}, fmt.Errorf("%q does not name a Project", text)
}

func (p Project) String() string { return p.Owner + "/" + strconv.Itoa(p.Number) }

func canonicalHost(host string) string {
	host = strings.ToLower(host)
	if slices.Contains([]string{"www.github.com", "ssh.github.com"}, host) {
		return "github.com"
	}
	return host
}

// ParseBool reads true and false as people write them in YAML.
func ParseBool(text string) (truth, ok bool) {
	truth = job.HasName([]string{"true", "yes", "on", "1"}, text)
	return truth, truth || job.HasName([]string{"false", "no", "off", "0"}, text)
}

// IsName reports whether s is made of ASCII letters, digits and the given
// punctuation, and is more than dots.
func IsName(s, punctuation string) bool {
	return strings.Trim(s, ".") != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}

// CheckLabel records a mistake if GitHub could not store or filter by name.
func (d *Decoder) CheckLabel(key, name string) {
	switch {
	case name == "":
		d.Fail(key, "is empty", "name a label, or leave the key out")
	case utf8.RuneCountInString(name) > 50:
		d.Fail(key, "is longer than the 50 characters that GitHub allows a label", "shorten it")
	case strings.ContainsAny(name, `,"`) || strings.ContainsFunc(name, unicode.IsControl):
		d.Fail(key, fmt.Sprintf("%q holds a comma, a quotation mark or a control character", name), "name one label, without those")
	}
}
