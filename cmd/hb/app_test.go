package main

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"hb/internal/sim/hub"
)

// cmdApp is the verb app:
//
//	app add SLUG FILE      register an App, and write its key; IDs count from 1
//	app install ID OWNER
//	app tokens             print the installation tokens issued so far
//	app revoke             make them all invalid
//	app env NAME FILE      put a key in a variable
//	app browse FILE        be the browser that opens the address in FILE; print the manifest and the last address
func cmdApp(ts *testscript.TestScript, _ bool, args []string) {
	w := ts.Value(scriptKey{}).(*script).world
	switch args[0] {
	case "add":
		key, err := rsa.GenerateKey(rand.Reader, 1024) // quick to make
		ts.Check(err)
		w.hub.AddApp(args[1], key)
		ts.Check(os.WriteFile(ts.MkAbs(args[2]), hub.PEM(key), 0o600))
	case "install":
		id, err := strconv.Atoi(args[1])
		ts.Check(err)
		w.hub.Install(id, args[2])
	case "tokens", "revoke":
		fmt.Fprintln(ts.Stdout(), strings.Join(w.hub.AppTokens(args[0] == "revoke"), "\n"))
	case "env":
		ts.Setenv(args[1], ts.ReadFile(args[2]))
	case "browse":
		browse(ts, w, strings.TrimSpace(ts.ReadFile(args[1])))
	default:
		ts.Fatalf("unknown verb %q", args[0])
	}
}

func browse(ts *testscript.TestScript, w *world, address string) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	visit := func(status int, method, address, body string) (page, location string) {
		req, err := http.NewRequest(method, strings.Replace(address, "http://"+hub.Host, w.server.URL, 1), strings.NewReader(body))
		ts.Check(err)
		resp, err := client.Do(req)
		ts.Check(err)
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		ts.Check(err)
		if resp.StatusCode != status {
			ts.Fatalf("%s: %s: %s", address, resp.Status, text)
		}
		return string(text), resp.Header.Get("Location")
	}
	visit(http.StatusNotFound, http.MethodGet, address[:strings.LastIndex(address, "/")], "")
	page, _ := visit(http.StatusOK, http.MethodGet, address, "")
	form := regexp.MustCompile(`action="([^"]*)".*value="([^"]*)"`).FindStringSubmatch(page)
	action, manifest := html.UnescapeString(form[1]), html.UnescapeString(form[2])
	_, back := visit(http.StatusFound, http.MethodPost, action, url.Values{"manifest": {manifest}}.Encode())
	visit(http.StatusBadRequest, http.MethodGet, back+"wrong", "") // the state comes last
	_, last := visit(http.StatusSeeOther, http.MethodGet, back, "")
	fmt.Fprintf(ts.Stdout(), "%s\n%s\n%s\n", action, manifest, last)
}
