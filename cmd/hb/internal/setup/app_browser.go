package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"hb/internal/github"
)

const manifestPage = `<!doctype html>
<meta charset="utf-8"><title>Create a GitHub App for hb</title>
<form method="post" action="%s"><input type="hidden" name="manifest" value="%s"><button>Continue to GitHub</button></form>
<script>document.forms[0].submit()</script>
`

// awaitCode serves the page that posts m to GitHub, and calls use once, with the
// code that comes back under the right state. The browser goes on to the address that use returns.
func awaitCode(ctx context.Context, m github.Manifest, show func(string), use func(code string) (string, error)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The page holds the state, so its own path is a secret too.
	origin, page, state := "http://"+listener.Addr().String(), "/"+rand.Text(), rand.Text()
	ctx, finish := context.WithTimeout(ctx, time.Hour) // as long as GitHub allows
	defer finish()
	var once sync.Once
	result := errors.New("GitHub did not send the browser back, and nothing was saved; run `hb app create` again")

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+page, func(w http.ResponseWriter, _ *http.Request) {
		action, manifest := m.Form(origin+"/done", state)
		fmt.Fprintf(w, manifestPage, html.EscapeString(action), html.EscapeString(manifest))
	})
	mux.HandleFunc("GET /done", func(w http.ResponseWriter, r *http.Request) {
		code := r.FormValue("code")
		if subtle.ConstantTimeCompare([]byte(r.FormValue("state")), []byte(state)) != 1 || code == "" {
			http.Error(w, "This is not the answer that hb waits for. Open the address that it printed.", http.StatusBadRequest)
			return
		}
		once.Do(func() {
			defer finish()
			var next string
			next, result = use(code)
			if result != nil {
				http.Error(w, "hb could not finish. Its terminal says why.", http.StatusBadGateway)
			} else {
				http.Redirect(w, r, next, http.StatusSeeOther)
			}
		})
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	show(origin + page)

	<-ctx.Done()
	once.Do(func() {}) // waits for a use that has begun, and rules out another
	// A browser's spare connections would hold Shutdown up for seconds.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	return result
}

// Browse opens address in the user's browser, if there is one.
func Browse(address string) {
	argv := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(argv) > 0:
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		argv = []string{"xdg-open"}
	default:
		return
	}
	go func() { _ = exec.Command(argv[0], append(argv[1:], address)...).Run() }() // the address is printed too
}
