package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/rs/zerolog"

	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/state"
)

// identities are the clients of one host, and what they share.
type identities struct {
	host  string
	clock clock
	user  *Client
	apps  map[string]*Client // by lower-case owner
	base  *Client

	trustedBots []string

	mu      sync.Mutex
	secrets []string
}

func newIdentities(host string) *identities {
	s := &identities{host: host, apps: map[string]*Client{}}
	token := sync.OnceValues(func() (string, error) { return userToken(host) })
	s.user = s.client(func(context.Context) (string, error) { return token() })
	s.base = s.user
	return s
}

// userToken finds the token for host as gh does.
func userToken(host string) (string, error) {
	token, source := auth.TokenForHost(host)
	if token == "" {
		variable := "GH_TOKEN"
		if auth.IsEnterprise(host) {
			variable = "GH_ENTERPRISE_TOKEN"
		}
		return "", &Error{Kind: BadToken, Message: fmt.Sprintf("no token for %s; run `gh auth login -h %[1]s -s project`, or set %s", host, variable)}
	}
	zerolog.Ctx(context.Background()).Debug().Str("host", host).Str("from", source).Msg("token found")
	return strings.TrimSpace(token), nil
}

// Connect returns the user's client for host. It makes no request.
func Connect(host string) (*Client, error) {
	c := newIdentities(host).user
	_, err := c.Token(context.Background())
	return c, err
}

// Open returns the client of the Project's owner, or else of the first
// repository's. For leads from it to the others. It makes no request.
func Open(cfg *config.Config) (*Client, error) {
	s := newIdentities(cfg.Repos[0].Host)
	s.trustedBots = cfg.TrustedBots
	if len(cfg.Apps) == 0 {
		_, err := s.user.Token(context.Background())
		return s.user, err
	}
	dir, err := config.StateDir()
	if err != nil {
		return nil, err
	}
	for _, app := range cfg.Apps {
		c, err := s.install(app, state.Dir(dir))
		if err != nil {
			return nil, err
		}
		s.apps[strings.ToLower(app.Owner)] = c
	}
	var owners []string
	if cfg.Project != nil {
		owners = append(owners, cfg.Project.Owner)
	}
	for _, repo := range cfg.Repos {
		owners = append(owners, repo.Owner)
	}
	s.base = s.user.For(owners[0])
	for _, owner := range owners {
		if c := s.user.For(owner); !c.isApp {
			if _, err := c.Token(context.Background()); err != nil {
				return nil, fmt.Errorf("%s has no entry in `apps`, and there is %w", owner, err)
			}
		}
	}
	return s.base, nil
}

// For returns the client whose identity reaches an owner's repositories. Owners that share an identity get the same one.
func (c *Client) For(owner string) *Client {
	if app, found := c.all.apps[strings.ToLower(owner)]; found {
		return app
	}
	return c.all.user
}

// forBoard returns the client that changes cards for c: an App may change only its own owner's Projects.
func (c *Client) forBoard() *Client {
	if c.isApp {
		return c.all.base
	}
	return c
}

// Secrets lists the keys, and every token that any identity has used. The list only grows.
func (c *Client) Secrets() []string {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	return slices.Clip(c.all.secrets)
}

func (s *identities) remember(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret != "" && !slices.Contains(s.secrets, secret) {
		s.secrets = append(s.secrets, secret)
		diagnostic.Hide(secret)
	}
}
