// Package hub simulates GitHub: stateful GraphQL and REST over HTTP, and real
// git behind git http-backend. It answers as the proxy for github.localhost,
// or when called directly, and never forwards a request.
//
// What people can do is written once, as methods of call (issues.go,
// projects.go, pulls.go). The mutations and Act both go through them. The
// GraphQL types are tables in the fields_*.go files and mutations.go.
package hub

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Host is the host name that gh and hb reach without TLS.
const Host = "github.localhost"

const webURL = "http://" + Host + "/"

// Hub is one simulated GitHub. It is safe for concurrent use.
type Hub struct {
	dir    string
	schema *schema

	mu       sync.Mutex
	serial   int
	nodes    map[string]object
	accounts map[string]*account // by lower-case login
	tokens   map[string]*account
	apps     apps
	repos    []*repo // the board's own repository is first
	projects []*project
	jobLogs  map[int]string
	frozen   *index    // set while the index lags
	stopped  time.Time // the time while the board is being seeded
	skew     time.Duration
	scopes   []string
	weather  weather
	points   budget
	rest     budget

	automations automations
	asyncMerges asyncMerges
	attachments []*attachment
	oldServer   bool
	fineGrained bool // users' tokens are
	onWrite     func(Write)
	violations  []string
	counts      Counts
	gitTrips    int
}

// call is one request or action. It runs with the hub's lock held.
type call struct {
	*Hub
	by       *account
	args     args       // of the field being resolved
	siblings []selected // that field, and those selected beside it
	price    price
	followed []*repo
	untested []*issue // whose test merge this request has started
}

// Token returns a made-up token for login, which need not be on the board.
func (h *Hub) Token(login string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	sum := sha256.Sum256([]byte(strings.ToLower(login)))
	token := "ghp_sim" + hex.EncodeToString(sum[:])[:33]
	h.tokens[token] = h.account(login)
	return token
}

// Env returns the KEY=VALUE lines that point hb, gh and git, as login, at the
// hub that is served at url.
func (h *Hub) Env(url, login, ghConfigDir string) []string {
	return []string{
		"GH_HOST=" + Host,
		"GH_TOKEN=" + h.Token(login),
		"GH_CONFIG_DIR=" + ghConfigDir,
		"HTTP_PROXY=" + url,
		"http_proxy=" + url,
		"NO_PROXY=127.0.0.1",
		"no_proxy=127.0.0.1",
		"GH_NO_UPDATE_NOTIFIER=1",
		"GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
		"GH_TELEMETRY=false",
	}
}

// Violations lists the requests that broke GitHub's published schema. It is
// empty unless HB_GITHUB_SCHEMA names that file.
func (h *Hub) Violations() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.violations)
}

// now has GitHub's resolution, so things that happen close together tie.
func (h *Hub) now() time.Time {
	if !h.stopped.IsZero() {
		return h.stopped
	}
	return time.Now().Add(h.skew).UTC().Truncate(time.Second)
}

// Tick does what has come due by the clock, as every request does. It matters only after UseRealTime.
func (h *Hub) Tick() {
	h.locked(func() { h.catchUp(false) })
}

// catchUp does the work that GitHub does a moment after its cause. timePassed makes all of it due.
func (h *Hub) catchUp(timePassed bool) {
	h.runAsyncMerges(timePassed)
	h.runWorkflows(timePassed)
}

func (h *Hub) identify(prefix string) identity {
	h.serial++
	return identity{id: prefix + "_" + strconv.Itoa(h.serial), serial: h.serial}
}

func (h *Hub) newUUID() string {
	return fmt.Sprintf("00000000-0000-4000-8000-%012x", h.identify("").serial)
}

// knownAccount is nil for a login that nothing has used.
func (h *Hub) knownAccount(login string) *account { return h.accounts[strings.ToLower(login)] }

// account finds the account with this login, and makes it on first use.
func (h *Hub) account(login string) *account {
	key := strings.ToLower(login)
	a := h.accounts[key]
	if a == nil {
		a = &account{identity: h.identify("U"), login: login, kind: "User"}
		if strings.HasSuffix(login, "[bot]") {
			a.kind = "Bot"
		}
		h.accounts[key], h.nodes[a.id] = a, a
	}
	return a
}

func (h *Hub) repo(nameWithOwner string) *repo {
	return find(h.repos, func(r *repo) bool {
		return strings.EqualFold(r.nameWithOwner, nameWithOwner) || strings.EqualFold(r.formerName, nameWithOwner) && nameWithOwner != ""
	})
}

// find returns the first match, or nil.
func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// findLast returns the last match, or nil.
func findLast[T any](list []*T, match func(*T) bool) *T {
	return find(directed(list, "DESC"), match)
}

// where returns the matches in a new slice.
func where[T any](list []T, match func(T) bool) []T {
	var out []T
	for _, v := range list {
		if match(v) {
			out = append(out, v)
		}
	}
	return out
}

// without leaves list as it is, because a frozen index may share it.
func without[T comparable](list []T, drop T) []T {
	return where(list, func(v T) bool { return v != drop })
}
