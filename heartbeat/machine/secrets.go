package machine

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/redact"
)

// Secrets masks the tokens and App keys, and what looks secret in hb's environment and in
// the files that an agent may read: the copied ones and its harness's login.
func (m *Machine) Secrets(ctx context.Context, repo config.Repo) *redact.Redactor {
	_, _ = m.GitHub.Token(ctx) // so that Secrets lists it; without one, nothing is sent
	secrets := redact.New()
	secrets.Follow(m.githubSecrets)
	for _, file := range redact.ReadEnvFiles(m.Checkout, repo.Copy) {
		secrets.Add(redact.SecretsAmong(fmt.Sprintf("the copied file %#q", file.Name), file.Variables)...)
	}
	variables := redact.Environ(os.Environ())
	for _, name := range m.Team.ServerVariables() {
		variables = append(variables, redact.Variable{Name: name, Value: os.Getenv(name), Credential: true})
	}
	secrets.Add(redact.SecretsAmong("hb's environment", variables)...)
	if m.Config.NotifyTo.IsURL() {
		secrets.Add(redact.Secret{Value: string(m.Config.NotifyTo), Source: "the address in `notify`"})
	}
	// A login can be renewed during a session.
	secrets.Follow(atMostEvery(time.Second, loginSecrets))
	return secrets
}

func (m *Machine) githubSecrets() []redact.Secret {
	var secrets []redact.Secret
	for _, value := range m.GitHub.Secrets() {
		source := "the GitHub token"
		if strings.Contains(value, "PRIVATE KEY") {
			source = "the GitHub App's key"
		}
		secrets = append(secrets, redact.Secret{Value: value, Source: source})
	}
	return secrets
}

// loginSecrets reads the harnesses' logins as they are now.
func loginSecrets() []redact.Secret { return SecretsOfLogins(harness.Logins()...) }

// SecretsOfLogins finds the tokens in the JSON of harnesses' logins.
func SecretsOfLogins(logins ...string) []redact.Secret {
	var fields []redact.Variable
	for _, login := range logins {
		fields = append(fields, redact.Fields(login)...)
	}
	return redact.SecretsAmong("a harness's login", fields)
}

// atMostEvery returns nothing in place of a call of read that would come too soon after the last.
func atMostEvery(interval time.Duration, read func() []redact.Secret) func() []redact.Secret {
	var last time.Time
	return func() []redact.Secret {
		if time.Since(last) < interval {
			return nil
		}
		last = time.Now()
		return read()
	}
}
