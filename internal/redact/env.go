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
	// A name such as CACHE_KEY_PREFIX or AUTH_BACKEND may hold a secret, but more often holds a setting.
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(TOKENS?|KEYS?|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|COOKIE))(_|\d|$)`)
	})
	// A name such as DB_PASSWORD or API_KEY_PROD leaves no doubt.
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(^|_)(PASS|PAT|AUTHORIZATION|BASIC_AUTH)|` +
			`(API|APP|ACCESS|AUTH|SECRET|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE)_?KEYS?)` +
			`(_?\d+|_(BASE|PROD|PRODUCTION|LIVE|STAGING|DEV|TEST|OLD|NEW))?$`)
	})
	// A name such as TOKEN_URL or KEY_NAME says where a secret is, not what it is.
	aboutSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)_(FILE|PATH|DIR|SOCK|URL|URI|HOST|DOMAIN|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER)$|PUBLIC|PUBLISHABLE|^GIT_CONFIG_KEY_`)
	})
	urlLogin  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^/\s:@]*)(?::([^/\s]*))?@`) })
	jsonField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\w+)"\s*:\s*"([^"\\]*)"`) })
)

// Variable is a named value that may be a secret.
type Variable struct {
	Name, Value string
	Credential  bool // it is meant to hold a secret, whatever it is called
	Copied      bool // see Secret
}

// Environ splits entries of the form NAME=value.
func Environ(env []string) []Variable {
	var variables []Variable
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables = append(variables, Variable{Name: name, Value: value})
	}
	return variables
}

// Fields lists the plain strings of a JSON text, at any depth.
func Fields(text string) []Variable {
	var variables []Variable
	for _, field := range jsonField().FindAllStringSubmatch(text, -1) {
		variables = append(variables, Variable{Name: field[1], Value: field[2]})
	}
	return variables
}

// SecretsAmong returns what should be kept secret of the variables from one source.
func SecretsAmong(source string, variables []Variable) []Secret {
	var secrets []Secret
	for _, v := range variables {
		for _, value := range v.secrets() {
			secrets = append(secrets, Secret{Value: value, Name: v.Name, Source: source, Copied: v.Copied})
		}
	}
	return secrets
}

// secrets returns the value, if the name and the value together say so, and the passwords in its URLs.
func (v Variable) secrets() []string {
	var values []string
	if value := strings.TrimSpace(v.Value); v.holdsSecret(value) {
		values = append(values, value)
	}
	for _, login := range urlLogin().FindAllStringSubmatch(v.Value, -1) {
		password := login[2]
		if password == "" && len(login[1]) >= 20 {
			password = login[1] // a token in place of the user
		}
		values = append(values, password)
		if decoded, err := url.PathUnescape(password); err == nil {
			values = append(values, decoded)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecret || isOrdinary(value) })
}

// holdsSecret accepts a weak value, such as "blue-horse", only where a credential is expected.
func (v Variable) holdsSecret(value string) bool {
	switch {
	case v.Credential:
		return true
	case aboutSecret().MatchString(v.Name):
		return false
	case credentialName().MatchString(v.Name):
		return true
	}
	return secretName().MatchString(v.Name) && !readsAsWords(value)
}

// SecretsIn returns the values of the secrets in entries of the form NAME=value, each once.
func SecretsIn(env []string) []string {
	var values []string
	for _, secret := range SecretsAmong("", Environ(env)) {
		if !slices.Contains(values, secret.Value) {
			values = append(values, secret.Value)
		}
	}
	return values
}

// FromEnviron returns a Redactor for the secrets in this process's environment.
func FromEnviron() *Redactor { return New(SecretsIn(os.Environ())...) }
