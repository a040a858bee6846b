package web

import (
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hb/internal/config"
)

const (
	cookieName = "hb"
	cookieLife = 90 * 24 * time.Hour
	mostBytes  = 1 << 20 // of a form
	policy     = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)

// ServeHTTP is the one way in.
func (s *Site) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	req.Body = http.MaxBytesReader(w, req.Body, mostBytes)
	first, rest, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
	switch {
	case !config.IsLoopback((&url.URL{Host: req.Host}).Hostname()): // a stranger's name can be made to resolve to this machine
		http.Error(w, "hb answers only as localhost or a loopback address", http.StatusMisdirectedRequest)
	case http.NewCrossOriginProtection().Check(req) != nil:
		http.Error(w, "hb takes no requests from other pages", http.StatusForbidden)
	case first == "static":
		serveAsset(w, req, rest)
	case first == "api":
		s.serveAPI(w, req)
	case first == "login" && req.Method == http.MethodGet && s.gate.redeem(req.FormValue("ticket"), req.Host, time.Now()):
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: s.gate.cookie, Path: s.gate.base + "/",
			MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		s.redirect(w, req, "", flash{})
	case !equal("/"+first, s.gate.base) || !slices.ContainsFunc(req.CookiesNamed(cookieName), func(c *http.Cookie) bool { return equal(c.Value, s.gate.cookie) }):
		locked, _ := files.ReadFile("templates/locked.html")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = w.Write(locked)
	case rest == "":
		s.redirect(w, req, "", flash{})
	default:
		if err := req.ParseForm(); err != nil {
			http.Error(w, "cannot read the form: "+err.Error()+"; go back and shorten it", statusOf(badInput{err}))
			return
		}
		http.StripPrefix(s.gate.base, s.html).ServeHTTP(w, req)
	}
}

func (s *Site) serveAPI(w http.ResponseWriter, req *http.Request) {
	scheme, given, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || !equal(strings.TrimSpace(given), string(s.gate.token)) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeJSON(w, http.StatusUnauthorized, apiError{"send the header `Authorization: Bearer TOKEN`; `hb serve page --json` names the token's file"})
		return
	}
	http.StripPrefix("/api", s.api).ServeHTTP(w, req)
}

// serveAsset serves static/, with all of its stylesheets as one.
func serveAsset(w http.ResponseWriter, req *http.Request, name string) {
	if name != "hb.css" {
		http.ServeFileFS(w, req, files, "static/"+name)
		return
	}
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	sheets, _ := fs.Glob(files, "static/*.css")
	for _, sheet := range sheets {
		text, _ := files.ReadFile(sheet)
		_, _ = w.Write(text)
	}
}

// Serve answers on listener until stop is called.
func (s *Site) Serve(listener net.Listener) (stop func()) {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      2 * time.Minute, // an approval waits for GitHub
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10, // other ports' cookies come too
	}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return func() { _ = server.Close(); _ = listener.Close() }
}
