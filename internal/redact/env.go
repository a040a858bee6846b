package redact

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(TOKENS?|KEYS?|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|COOKIE))(_|\d|$)`)
	})
	// A name such as TOKEN_URL or KEY_NAME says where a secret is, not what it is.
	aboutSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)_(FILE|PATH|DIR|SOCK|URL|URI|HOST|DOMAIN|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER)$|PUBLIC|PUBLISHABLE|^GIT_CONFIG_KEY_`)
	})
	// A base64 secret may start with a slash too, so a path must start with a lower-case name or Users.
	notSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?[\d.]{1,15}|(~|\.\.?|/[a-z.]+|/Users|/Library|/Volumes)/[^\n+=]*|/[a-z_-]+\.\w+|` +
			`(?i:true|false|(en|dis)abled|required|optional|undefined|password|changeme|postgres|placeholder|development))$`)
	})
	urlLogin  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^/\s:@]*)(?::([^/\s]*))?@`) })
	jsonField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\w+)"\s*:\s*"([^"\\]*)"`) })
)

// Fields lists the plain strings of a JSON text, at any depth, as NAME=value for SecretsIn.
func Fields(text string) []string {
	var env []string
	for _, field := range jsonField().FindAllStringSubmatch(text, -1) {
		env = append(env, field[1]+"="+field[2])
	}
	return env
}

// SecretsIn returns the values in env that should be kept secret: those whose
// names say so, and the passwords in URLs. Paths, numbers, switches and
// stand-ins such as "changeme" are left out, as they would match ordinary text.
func SecretsIn(env []string) []string {
	var secrets []string
	add := func(value string) {
		if len(value) >= minSecret && !notSecret().MatchString(value) && !slices.Contains(secrets, value) {
			secrets = append(secrets, value)
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if secretName().MatchString(name) && !aboutSecret().MatchString(name) {
			add(strings.TrimSpace(value))
		}
		for _, login := range urlLogin().FindAllStringSubmatch(value, -1) {
			password := login[2]
			if password == "" && len(login[1]) >= 20 {
				password = login[1] // a token in place of the user
			}
			add(password)
			if decoded, err := url.PathUnescape(password); err == nil {
				add(decoded)
			}
		}
	}
	return secrets
}

// FromEnviron returns a Redactor for the secrets in this process's environment.
func FromEnviron() *Redactor { return New(SecretsIn(os.Environ())...) }
