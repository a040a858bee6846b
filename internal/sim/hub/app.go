package hub

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// apps are the GitHub Apps. An App's ID is its position, from 1.
type apps struct {
	list     []*app
	expiries map[string]time.Time // of installation tokens
	codes    map[string]*app      // of manifests that are not yet converted

	writeActions bool // without it they only read Actions, as hb's App does
}

type app struct {
	id            int
	slug          string
	key           *rsa.PrivateKey
	installations []*account // the bot, once for each owner
}

// AddApp registers an App that signs with key, and returns its ID.
func (h *Hub) AddApp(slug string, key *rsa.PrivateKey) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.addApp(slug, key).id
}

func (h *Hub) addApp(slug string, key *rsa.PrivateKey) *app {
	a := &app{id: len(h.apps.list) + 1, slug: slug, key: key}
	if h.apps.list == nil {
		h.apps.expiries, h.apps.codes = map[string]time.Time{}, map[string]*app{}
	}
	h.apps.list = append(h.apps.list, a)
	return a
}

// Install gives an App all of owner's repositories and Projects.
func (h *Hub) Install(id int, owner string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.apps.list[id-1]
	bot := &account{identity: h.identify("BOT"), login: a.slug + "[bot]", kind: "Bot", within: h.account(owner)}
	h.nodes[bot.id], a.installations = bot, append(a.installations, bot)
}

// AppTokens lists every installation token that was issued. With revoke, none of them works any more.
func (h *Hub) AppTokens(revoke bool) (tokens []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for token := range h.apps.expiries {
		tokens = append(tokens, token)
		if revoke {
			delete(h.tokens, token)
		}
	}
	return tokens
}

// bearer is nil for a token that is unknown or has expired.
func (h *Hub) bearer(token string) *account {
	if expiry, expires := h.apps.expiries[token]; expires && !h.now().Before(expiry) {
		return nil
	}
	return h.tokens[token]
}

// appRoute finds the handler of a request that takes no token.
func (h *Hub) appRoute(r *http.Request, body []byte) func() reply {
	parts := strings.Split(r.URL.Path, "/")
	for pattern, serve := range map[string]func() reply{
		"GET /orgs/*/installation":                func() reply { return h.installation(r, "Organization", parts[2]) },
		"GET /users/*/installation":               func() reply { return h.installation(r, "User", parts[2]) },
		"POST /app/installations/*/access_tokens": func() reply { return h.issueToken(r, parts[3]) },
		"POST /settings/apps/new":                 func() reply { return h.register(r, body) },
		"POST /organizations/*/settings/apps/new": func() reply { return h.register(r, body) },
		"POST /app-manifests/*/conversions":       func() reply { return h.convertManifest(parts[2]) },
	} {
		if ok, _ := path.Match(pattern, r.Method+" "+r.URL.Path); ok {
			return func() reply {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.counts.Requests++
				return serve()
			}
		}
	}
	return nil
}

// signer returns the App whose valid JWT the request carries.
func (h *Hub) signer(r *http.Request) (signer *app) {
	var claims jwt.RegisteredClaims
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
	_, err := parser.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims, func(*jwt.Token) (any, error) {
		signer = find(h.apps.list, func(a *app) bool { return strconv.Itoa(a.id) == claims.Issuer })
		if signer == nil {
			return nil, jwt.ErrTokenInvalidIssuer
		}
		return &signer.key.PublicKey, nil
	})
	now := h.now()
	if err != nil || !claims.VerifyIssuedAt(now, true) || !claims.VerifyExpiresAt(now, true) || claims.ExpiresAt.Sub(now) > 10*time.Minute {
		return nil
	}
	return signer
}

// installed answers for the signer's installation that matches.
func (h *Hub) installed(r *http.Request, match func(*account) bool, serve func(*account) reply) reply {
	a := h.signer(r)
	if a == nil {
		return messageReply(http.StatusUnauthorized, "A JSON web token could not be decoded")
	}
	if bot := find(a.installations, match); bot != nil {
		return serve(bot)
	}
	return restNotFound()
}

func (h *Hub) installation(r *http.Request, kind, owner string) reply {
	match := func(bot *account) bool { return bot.within.kind == kind && strings.EqualFold(bot.within.login, owner) }
	return h.installed(r, match, func(bot *account) reply { return jsonReply(http.StatusOK, map[string]int{"id": bot.serial}) })
}

func (h *Hub) issueToken(r *http.Request, id string) reply {
	return h.installed(r, func(bot *account) bool { return strconv.Itoa(bot.serial) == id }, func(bot *account) reply {
		token, expiry := "ghs_"+rand.Text()+rand.Text()[:10], h.now().Add(time.Hour)
		h.tokens[token], h.apps.expiries[token] = bot, expiry
		return jsonReply(http.StatusCreated, map[string]string{"token": token, "expires_at": expiry.Format(time.RFC3339)})
	})
}

// register is the page on which a person confirms a manifest.
func (h *Hub) register(r *http.Request, body []byte) reply {
	var manifest struct {
		Name, URL string
		Redirect  string `json:"redirect_url"`
	}
	form, _ := url.ParseQuery(string(body))
	if json.Unmarshal([]byte(form.Get("manifest")), &manifest) != nil || manifest.URL == "" || manifest.Redirect == "" {
		return textReply(http.StatusUnprocessableEntity, "Invalid GitHub App configuration")
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	a, code := h.addApp(strings.ToLower(strings.ReplaceAll(manifest.Name, " ", "-")), key), rand.Text()
	h.apps.codes[code] = a
	back := url.Values{"code": {code}, "state": {r.URL.Query().Get("state")}}
	return reply{status: http.StatusFound, header: http.Header{"Location": {manifest.Redirect + "?" + back.Encode()}}}
}

func (h *Hub) convertManifest(code string) reply {
	a := h.apps.codes[code]
	if a == nil {
		return restNotFound()
	}
	delete(h.apps.codes, code)
	return jsonReply(http.StatusCreated, map[string]any{
		"id": a.id, "slug": a.slug, "html_url": webURL + "apps/" + a.slug, "pem": string(PEM(a.key)), "webhook_secret": rand.Text(),
	})
}

// PEM is key as GitHub hands it out.
func PEM(key *rsa.PrivateKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

// installationRepos serves one page of the repositories that the caller is installed on.
func (c *call) installationRepos(query url.Values) reply {
	if c.by.within == nil {
		return messageReply(http.StatusForbidden, "You must authenticate with an installation access token")
	}
	all := where(c.repos, func(r *repo) bool { return r.owner == c.by.within })
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	listed := []map[string]any{}
	for i, r := range all {
		if i/min(max(size, 1), 100) == page-1 {
			listed = append(listed, map[string]any{"name": r.name, "full_name": r.nameWithOwner, "archived": false, "has_issues": true})
		}
	}
	return jsonReply(http.StatusOK, map[string]any{"total_count": len(all), "repositories": listed})
}
