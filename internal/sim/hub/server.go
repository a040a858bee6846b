package hub

import (
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// reply is held back until the work is done, so that it can be lost.
type reply struct {
	status int // 0 resets the connection
	header http.Header
	body   []byte
}

func textReply(status int, text string) reply {
	return reply{status, http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, []byte(text)}
}

func jsonReply(status int, v any) reply {
	body, err := json.Marshal(v)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status, http.Header{"Content-Type": {"application/json; charset=utf-8"}}, body}
}

func messageReply(status int, message string) reply {
	return jsonReply(status, map[string]string{"message": message})
}

func (h *Hub) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := h.answer(r)
	if answer.status == 0 {
		reset(w)
		return
	}
	maps.Copy(w.Header(), answer.header)
	h.locked(func() { w.Header().Set("Date", h.now().Format(http.TimeFormat)) })
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body)
}

func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

func (h *Hub) answer(r *http.Request) reply {
	if host := r.URL.Hostname(); r.Method == http.MethodConnect || !slices.Contains([]string{"", Host, "api." + Host, ImageHost}, host) {
		return textReply(http.StatusForbidden, "The GitHub simulator answers for "+Host+" only, and forwards nothing.\n")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return reply{}
	}
	h.Tick()
	path := r.URL.Path
	if path == "/_state" {
		return jsonReply(http.StatusOK, h.State())
	}
	if id, ok := strings.CutPrefix(path, logPath); ok {
		return h.downloadLog(id)
	}
	if r.URL.Hostname() == ImageHost {
		return h.weathered(r, tooManyRequests, func() reply { return h.signedImage(r) })
	}
	if strings.HasPrefix(path, assetPath) {
		return h.weathered(r, tooManyRequests, func() reply { return h.asset(r) })
	}
	if name, service, ok := gitRoute(r); ok {
		return h.weathered(r, tooManyRequests, func() reply { return h.git(r, name, service, body) })
	}
	if serve := h.appRoute(r, body); serve != nil {
		return h.weathered(r, tooManyRequests, serve)
	}
	return h.api(r, body)
}

func (h *Hub) api(r *http.Request, body []byte) reply {
	var by *account
	h.locked(func() {
		h.counts.Requests++
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		by = h.bearer(token)
	})
	if by == nil {
		return h.weathered(r, tooManyRequests, func() reply { return messageReply(http.StatusUnauthorized, "Bad credentials") })
	}
	quota, resource, limited := &h.rest, "core", restLimited
	serve := func() reply { return h.restAPI(by, r, body) }
	if r.URL.Path == "/graphql" && r.Method == http.MethodPost {
		quota, resource, limited = &h.points, "graphql", rateLimited
		serve = func() reply { return h.graphQL(by, body) }
	}
	metered := func(answer reply, briefly bool) reply {
		if answer.status != 0 {
			h.locked(func() {
				shown := *quota.current(h.now())
				if briefly {
					shown = budget{resetAt: h.now().Add(time.Second)}
				}
				shown.describe(answer.header, resource)
				if by.kind != "Bot" && !h.fineGrained {
					answer.header.Set("X-Oauth-Scopes", strings.Join(h.scopes, ", "))
				}
			})
		}
		return answer
	}
	limit := func(fault string) reply {
		if fault == "primary" {
			return metered(limited(by), true)
		}
		answer := messageReply(http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
		answer.header.Set("Retry-After", "1")
		return metered(answer, false)
	}
	return h.weathered(r, limit, func() reply { return metered(serve(), false) })
}

// Write is a mutation request, a REST write or a push, as OnWrite sees it.
type Write struct {
	Login string
	Name  string   // the request's mutations, joined by commas, its name in repoRoutes, or "push"
	Refs  []string // those that a push names
	After bool     // it has been applied, and the client has not yet been told

	dropped *bool
}

// Drop, called before the write, discards it and resets the connection.
// Called after, it loses only the reply.
func (w Write) Drop() { *w.dropped = true }

// OnWrite has f called before and after each write, on the request's
// goroutine and with no lock held: f may call Act, or kill the client.
func (h *Hub) OnWrite(f func(w Write)) {
	h.locked(func() { h.onWrite = f })
}

func (h *Hub) watched(w Write, apply func() reply) reply {
	var watch func(Write)
	h.locked(func() { watch = h.onWrite })
	if watch == nil {
		return apply()
	}
	w.dropped = new(bool)
	watch(w)
	if *w.dropped {
		return reply{}
	}
	answer := apply()
	w.After = true
	watch(w)
	if *w.dropped {
		return reply{}
	}
	return answer
}
