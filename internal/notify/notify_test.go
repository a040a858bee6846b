package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"hb/internal/redact"
)

func TestPost(t *testing.T) {
	events := make(chan Event, 4)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e Event
		_ = json.NewDecoder(r.Body).Decode(&e)
		events <- e
		if r.URL.Path == "/moved/hook-password" {
			http.Redirect(w, r, "/", http.StatusFound)
		}
	}))
	defer server.Close()
	e := Event{Kind: Blocked, Title: "a\x1b[2J\nb", Message: "it is open-\x00sesame"}
	if err := Send(t.Context(), Target(server.URL), redact.New("open-sesame"), e); err != nil {
		t.Fatal(err)
	}
	if got := <-events; got.Kind != Blocked || got.Title != "a b" || got.Message != "it is [redacted]" || got.Time.IsZero() {
		t.Errorf("got %+v", got)
	}
	to := Target(strings.Replace(server.URL, "//", "//me:hook-password@", 1) + "/moved/hook-password")
	for _, want := range []string{"302 Found", "refused"} {
		if err := Send(t.Context(), to, nil, e); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hook-password") {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
		server.Close()
	}
}

func TestCommandIsEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := Send(ctx, "sleep 1000 & sleep 1000", nil, Event{})
	if err == nil || !strings.Contains(err.Error(), "took too long") {
		t.Errorf("got %v", err)
	}
}

func TestDesktop(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	if err := Send(t.Context(), Desktop, nil, Event{}); err != nil || HasDesktop() {
		t.Errorf("with no program: %v, %v", err, HasDesktop())
	}
	fake := []byte("#!/bin/sh\necho \"$DBUS_SESSION_BUS_ADDRESS\" \"$@\" >\"$XDG_RUNTIME_DIR/said\"\n")
	if err := errors.Join(os.WriteFile(dir+"/notify-send", fake, 0o700), os.WriteFile(dir+"/osascript", fake, 0o700)); err != nil {
		t.Fatal(err)
	}
	e := Event{Title: `-u "x"`, Message: `<b>&`}
	if desktop(t.Context(), "linux", e) != nil {
		t.Error("there is no bus, but a desktop")
	}
	if args := desktop(t.Context(), "darwin", e).Args; !slices.Equal(args[len(args)-3:], []string{"--", `hb: -u "x"`, `<b>&`}) {
		t.Errorf("osascript gets %q", args)
	}
	if runtime.GOOS != "linux" {
		return
	}
	bus := filepath.Join(dir, "bus")
	if err := errors.Join(os.WriteFile(bus, nil, 0o600), Send(t.Context(), Desktop, nil, e)); err != nil {
		t.Fatal(err)
	}
	if said, _ := os.ReadFile(dir + "/said"); string(said) != "unix:path="+bus+` --app-name=hb -- hb: -u "x" &lt;b&gt;&amp;`+"\n" {
		t.Errorf("notify-send got %s", said)
	}
}
