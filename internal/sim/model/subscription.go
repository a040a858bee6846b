package model

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

// Every token of a Subscription has one of these in it, followed by the number of renewals before it.
const (
	AccessMark  = "madeUpAccess"
	RefreshMark = "madeUpRefresh"
)

// FirstToken is the access token that a Subscription for Claude Code starts with.
const FirstToken = AccessMark + "0" + tokenEnd

// tokenEnd makes a token look like no provider's, so that only knowing it can mask it.
const tokenEnd = "x7Kq2Vw9Zp4L"

// A Subscription is an account at the provider of Claude Code or Codex. It is as strict as a provider can be:
// a renewal ends the old access token at once, and a refresh token that is used twice ends the login.
type Subscription struct {
	Harness string
	Model   *Server

	mu       sync.Mutex
	renewals int
	revoked  bool
}

// Renewals reports how often the login was renewed, and whether it still works.
func (s *Subscription) Renewals() (count int, valid bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.renewals, !s.revoked
}

// Stored returns the harness's login file, by its path in the home folder, with a first token that has this long to live.
func (s *Subscription) Stored(life time.Duration) (name, text string) {
	access, refresh := s.tokens(0, life)
	if s.Harness == "claude" {
		return ".claude/.credentials.json", fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":%q,"expiresAt":%d,`+
			`"scopes":["user:inference","user:profile"],"subscriptionType":"max"}}`, access, refresh, time.Now().Add(life).UnixMilli())
	}
	return ".codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","last_refresh":%q,`+
		`"tokens":{"id_token":%q,"access_token":%q,"refresh_token":%q,"account_id":"account"}}`,
		time.Now().Format(time.RFC3339), webToken(time.Hour, "identity"), access, refresh)
}

func (s *Subscription) tokens(renewals int, life time.Duration) (access, refresh string) {
	access, refresh = marked(AccessMark, renewals), marked(RefreshMark, renewals)
	if s.Harness == "codex" {
		access = webToken(life, access)
	}
	return access, refresh
}

func marked(mark string, renewals int) string { return fmt.Sprint(mark, renewals, tokenEnd) }

func webToken(life time.Duration, signature string) string {
	claims := fmt.Sprintf(`{"exp":%d,"email":"owner@example.com","https://api.openai.com/auth":`+
		`{"chatgpt_plan_type":"pro","chatgpt_account_id":"account","chatgpt_user_id":"owner"}}`, time.Now().Add(life).Unix())
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(claims)) + "." + signature
}

func (s *Subscription) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch last := path.Base(req.URL.Path); {
	case last == "token":
		s.renew(w, req)
	case req.Header.Get("Upgrade") != "": // Codex then does without a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
	case last == "check":
		fmt.Fprint(w, `{"accounts":[{"id":"account","workspace_backend_origin":"https://chatgpt.com","account_routing_override":"NO_CONSTRAINT"}]}`)
	case last != "messages" && last != "responses":
		http.NotFound(w, req)
	case !s.accepts(req):
		anthropic{}.refuse(w, BadLogin)
	default:
		req.URL.Path = "/v1/" + last
		s.Model.ServeHTTP(w, req)
	}
}

func (s *Subscription) accepts(req *http.Request) bool {
	renewals, valid := s.Renewals()
	return valid && strings.HasSuffix(req.Header.Get("Authorization"), marked(AccessMark, renewals))
}

func (s *Subscription) renew(w http.ResponseWriter, req *http.Request) {
	var asked struct {
		Token string `json:"refresh_token"`
	}
	_ = json.NewDecoder(req.Body).Decode(&asked) // an empty token is refused
	time.Sleep(500 * time.Millisecond)           // long enough for a rival to send the same token
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revoked || asked.Token != marked(RefreshMark, s.renewals) {
		s.revoked = s.revoked || strings.HasPrefix(asked.Token, RefreshMark)
		sendError(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
		return
	}
	s.renewals++
	access, refresh := s.tokens(s.renewals, time.Hour)
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"id_token":%q,"expires_in":3600,"scope":"user:inference user:profile"}`,
		access, refresh, webToken(time.Hour, "identity"))
}
