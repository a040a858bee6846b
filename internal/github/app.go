package github

import (
	"context"
	"crypto/rsa"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/state"
	"hb/internal/textfile"
)

// tokenMargin is how long a token must yet live. One git command, however slow, gets one token.
const tokenMargin = 10 * time.Minute

// installation issues the tokens of one App on one owner. It keeps a token from
// beat to beat and goes by GitHub's clock, which the ghinstallation library does not.
type installation struct {
	config.App
	key   func() (*rsa.PrivateKey, error)
	asApp *Client // authenticates with a JWT
	file  string

	mu    sync.Mutex
	grant grant
}

// grant is an installation token, as GitHub sends it and as it is cached.
type grant struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires_at"`
}

// appFile names something that is cached about app.
func appFile(dir state.Dir, host string, app config.App, name string) string {
	return dir.App(strings.ToLower(fmt.Sprintf("%s/%s/%d", host, app.Owner, app.ID)), name)
}

func (s *identities) install(app config.App, dir state.Dir) (*Client, error) {
	pem, err := readKey(app)
	if err != nil {
		return nil, err
	}
	in := &installation{App: app, file: appFile(dir, s.host, app, "token.json")}
	in.asApp = s.client(in.sign)
	in.key = sync.OnceValues(func() (*rsa.PrivateKey, error) { return jwt.ParseRSAPrivateKeyFromPEM([]byte(pem)) })
	in.grant, err = state.Load[grant](in.file)
	diagnostic.Carry(context.Background(), err, "the App asks for a new token")
	in.asApp.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	in.asApp.transport.refused = func(context.Context, string) {} // the refusal has set the clock, so the next JWT may pass
	s.remember(pem)
	c := s.client(in.token)
	c.isApp, c.transport.refused = true, in.forget
	return c, nil
}

// readKey takes a key as it is saved or pasted: with a BOM, CRLF, or \n for its line breaks.
func readKey(app config.App) (string, error) {
	text := os.Getenv(app.KeyEnv)
	if app.Key != "" {
		info, err := os.Stat(app.Key)
		var data []byte
		if err == nil && info.Mode().IsRegular() && info.Size() < 64<<10 {
			data, err = os.ReadFile(app.Key)
		}
		if err != nil {
			return "", keyError(app, "cannot be read ("+err.Error()+")")
		}
		text = string(data)
	}
	text = strings.TrimSpace(strings.ReplaceAll(textfile.Decode([]byte(text)), `\n`, "\n"))
	if !strings.Contains(text, "PRIVATE KEY-----") {
		return "", keyError(app, "holds no private key")
	}
	return text, nil
}

func keyError(app config.App, problem string) error {
	where := app.Key
	if where == "" {
		where = "$" + app.KeyEnv
	}
	return &config.Error{File: where, Problem: problem, Remedy: fmt.Sprintf("put there the whole .pem from the settings page of App %d", app.ID)}
}

// sign makes a JWT by GitHub's clock.
func (in *installation) sign(context.Context) (string, error) {
	key, err := in.key()
	if err != nil {
		return "", err
	}
	now := in.asApp.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: strconv.FormatInt(in.ID, 10), IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).SignedString(key)
}

func (in *installation) token(ctx context.Context) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.grant.Expires.Before(in.asApp.Now().Add(tokenMargin)) {
		fresh, err := in.issue(ctx)
		if err != nil {
			return "", err
		}
		in.grant = fresh
		diagnostic.Carry(ctx, state.Save(in.file, fresh), "the next beat asks for a token again")
	}
	return in.grant.Token, nil
}

// forget drops a token that GitHub has refused.
func (in *installation) forget(ctx context.Context, token string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.grant.Token == token {
		in.grant = grant{}
		diagnostic.Carry(ctx, state.Remove(in.file), "the next beat may try the refused token again")
	}
}

func (in *installation) issue(ctx context.Context) (g grant, err error) {
	if _, err := in.key(); err != nil {
		return g, keyError(in.App, "holds no whole RSA key")
	}
	var found struct{ ID int64 }
	err = in.asApp.restJSON(ctx, &call{}, http.MethodGet, "/orgs/"+in.Owner+"/installation", &found)
	if Is(err, NotFound) {
		err = in.asApp.restJSON(ctx, &call{}, http.MethodGet, "/users/"+in.Owner+"/installation", &found)
	}
	if err == nil { // a second token does no harm, so this is repeated like a read
		err = in.asApp.restJSON(ctx, &call{}, http.MethodPost, fmt.Sprintf("/app/installations/%d/access_tokens", found.ID), &g)
	}
	switch {
	case Is(err, BadToken):
		err = &Error{Kind: BadToken, Message: fmt.Sprintf("GitHub refused the key of App %d; check the id and the key in `apps` against the App's settings page", in.ID)}
	case Is(err, NotFound, Refused):
		err = &Error{Kind: BadToken, Message: fmt.Sprintf("App %d is not installed on %s, or is suspended there (%v); install it from its settings page", in.ID, in.Owner, err)}
	case err == nil && g.Token == "":
		err = unanswered("its reply held no token")
	}
	return g, err
}
