package serve

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"hb/internal/notify"
)

const (
	mostBytes  = 1 << 20 // of one delivery
	mostAtOnce = 64      // deliveries being read
	remembered = 1000    // pull request events, to pass each on once
)

// receiver takes deliveries. A beat reads GitHub for itself, so nothing in one steers any work.
type receiver struct {
	secret  []byte
	server  *Server
	news    chan<- notify.Event
	reading chan struct{}

	mu      sync.Mutex
	passed  []string  // signatures
	refused time.Time // when a refusal was last logged
}

func newReceiver(secret string, s *Server, news chan<- notify.Event) *receiver {
	return &receiver{secret: []byte(secret), server: s, news: news, reading: make(chan struct{}, mostAtOnce)}
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "only webhooks are taken here", http.StatusMethodNotAllowed)
		return
	}
	select {
	case h.reading <- struct{}{}:
		defer func() { <-h.reading }()
	default:
		h.refuse(w, http.StatusServiceUnavailable, "too many came at once")
		return
	}
	var body []byte
	var err error
	if req.ContentLength <= mostBytes {
		body, err = io.ReadAll(http.MaxBytesReader(w, req.Body, mostBytes))
	}
	signature := req.Header.Get("X-Hub-Signature-256")
	switch {
	case req.ContentLength > mostBytes || errors.As(err, new(*http.MaxBytesError)):
		h.refuse(w, http.StatusRequestEntityTooLarge, "it is over 1 MiB")
	case err != nil:
		h.refuse(w, http.StatusBadRequest, "it did not arrive whole and in time")
	case !hmac.Equal([]byte(signature), []byte(sign(h.secret, body))):
		h.refuse(w, http.StatusUnauthorized, "its signature is wrong; give GitHub and hb the same secret")
	default:
		h.accept(req.Header.Get("X-GitHub-Event"), signature, body)
		w.WriteHeader(http.StatusAccepted)
	}
}

func sign(secret, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// refuse logs at most once a minute.
func (h *receiver) refuse(w http.ResponseWriter, status int, why string) {
	http.Error(w, why, status)
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.refused) > time.Minute {
		h.refused = time.Now()
		h.server.log(Webhook, "refused a delivery: %s", why)
	}
}

func (h *receiver) accept(event, signature string, body []byte) {
	h.server.BeatNow("webhook")
	m := h.server.Machine()
	if event != "pull_request" || !m.Config.Webhook.NotifyPRs {
		return
	}
	e, worthTelling := pullEvent(body)
	if _, ours := m.Config.Find(e.Repo); !ours || !worthTelling {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.passed, signature) { // unlike the delivery's id, it cannot be altered
		return
	}
	select {
	case h.news <- e:
		h.passed = append(h.passed[max(len(h.passed)+1-remembered, 0):], signature)
	default:
	}
}

// pullEvent words a pull_request delivery, in either of GitHub's content types.
func pullEvent(body []byte) (e notify.Event, worthTelling bool) {
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
	}
	var d struct {
		Action string `json:"action"`
		Number int    `json:"number"`
		Pull   struct {
			Title  string `json:"title"`
			URL    string `json:"html_url"`
			Merged bool   `json:"merged"`
		} `json:"pull_request"`
		Repo struct {
			Name string `json:"full_name"`
		} `json:"repository"`
	}
	if json.Unmarshal(body, &d) != nil || !slices.Contains([]string{"opened", "reopened", "ready_for_review", "review_requested", "closed"}, d.Action) {
		return e, false
	}
	if d.Action == "closed" && d.Pull.Merged {
		d.Action = "merged"
	}
	title := fmt.Sprintf("Pull request %s#%d: %s", d.Repo.Name, d.Number, strings.ReplaceAll(d.Action, "_", " "))
	return notify.Event{Kind: notify.PullActivity, Repo: d.Repo.Name, Issue: d.Number, Title: title, Message: d.Pull.Title, URL: d.Pull.URL}, true
}
