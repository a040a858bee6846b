package notify

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// HasDesktop reports whether Desktop reaches anybody from this process.
func HasDesktop() bool { return desktop(context.Background(), runtime.GOOS, Event{}) != nil }

func show(ctx context.Context, e Event) error {
	if cmd := desktop(ctx, runtime.GOOS, e); cmd != nil {
		return run(cmd)
	}
	return nil
}

// desktop is the command that shows e, or nil where there is no desktop.
func desktop(ctx context.Context, goos string, e Event) (cmd *exec.Cmd) {
	title, body := "hb: "+e.Title, strings.TrimSpace(e.Message+"\n"+e.URL)
	if goos == "darwin" {
		cmd = exec.CommandContext(ctx, "osascript", "-e", "on run argv",
			"-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body)
	} else if bus := sessionBus(); bus != "" {
		// The body is markup, and notify-send also reads backslash escapes in it.
		body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(body)
		cmd = exec.CommandContext(ctx, "notify-send", "--app-name=hb", "--", title, body)
		cmd.Env = append(os.Environ(), "DBUS_SESSION_BUS_ADDRESS="+bus)
	}
	if cmd == nil || cmd.Err != nil {
		return nil
	}
	return cmd
}

// sessionBus also looks where systemd puts the bus, since cron sets neither variable.
func sessionBus() string {
	if address := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); address != "" {
		return address
	}
	socket := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Getuid())), "bus")
	if _, err := os.Stat(socket); err != nil {
		return ""
	}
	return "unix:path=" + socket
}
