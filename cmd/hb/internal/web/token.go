package web

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"hb/internal/state"
)

const (
	shortestToken = 26
	ticketLife    = 12 * time.Hour
)

// TokenFile holds the installation's token. The sandbox hides the state directory from agents.
func TokenFile(dir state.Dir) string { return filepath.Join(string(dir), "web-token") }

// token opens the API. A browser only ever sees values that are derived from it.
type token []byte

// loadToken makes the token if there is none.
func loadToken(dir state.Dir) (token, error) {
	path := TokenFile(dir)
	unlock, err := state.Lock(context.Background(), path+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text() + rand.Text() + "\n")
		err = state.WriteFile(path, text)
	}
	text = bytes.TrimSpace(text)
	if err == nil && len(text) < shortestToken {
		err = fmt.Errorf("the token in %s is too short; delete the file, and hb makes a new one", path)
	}
	return text, err
}

func (t token) derive(purpose string) string {
	mac := hmac.New(sha256.New, t)
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// ticket logs one browser in at host. It works once, because an address ends up in histories and lists of processes.
func (t token) ticket(host string, issued time.Time) string {
	stamp := strconv.FormatInt(issued.UnixMicro(), 36)
	return stamp + "." + t.derive("ticket "+host+" "+stamp)
}

// Login returns an address that logs a browser in to the site that is running at host.
func Login(dir state.Dir, host string) (string, error) {
	t, err := loadToken(dir)
	return "http://" + host + "/login?ticket=" + t.ticket(host, time.Now()), err
}

// gate knows who may come in.
//
// Browsers send a host's cookies to all of its ports, and an agent may listen on one. So the
// pages live below a base that cannot be guessed, and the cookie is sent only there.
type gate struct {
	token        token
	base, cookie string
	opened       time.Time // earlier tickets may have been used
	used         sync.Map
}

func newGate(t token) *gate {
	return &gate{token: t, base: "/" + t.derive("base")[:20], cookie: t.derive("cookie"), opened: time.Now().Truncate(time.Microsecond)}
}

func (g *gate) redeem(ticket, host string, now time.Time) bool {
	stamp, _, _ := strings.Cut(ticket, ".")
	micros, _ := strconv.ParseInt(stamp, 36, 64)
	issued := time.UnixMicro(micros)
	if !equal(ticket, g.token.ticket(host, issued)) || issued.Before(g.opened) || now.Sub(issued) > ticketLife {
		return false
	}
	_, used := g.used.LoadOrStore(ticket, true)
	return !used
}

func equal(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }
