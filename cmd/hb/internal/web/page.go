package web

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"html/template"
	"net/http"
	"strings"
	"sync"
)

//go:embed all:templates static
var files embed.FS

// page is one view of T: HTML at its path, and JSON at /api and its path.
//
// Its template, templates/NAME.html, defines "title" and "main", whose dot is the T. Links and
// form actions have no leading slash (href="history"), because the layout sets a base.
type page[T any] struct {
	path     string // a pattern of http.ServeMux, such as /cards/{id}
	template string
	tab      string // the tab that it is under; the first page to name one is where that leads
	funcs    template.FuncMap
	load     func(*http.Request) (T, error)
}

type tab struct{ Name, Link string }

type flash struct {
	Text string
	Bad  bool
}

// frame is the layout's data.
type frame[T any] struct {
	Base, Repo, Tab string
	Tabs            []tab
	Cards           int
	Flash           *flash
	Page            T
}

// view answers a request with a page's HTML.
type view[T any] func(w http.ResponseWriter, status int, note *flash, data T)

// show registers a page. The view that it returns is for a form that comes back with its input.
func show[T any](s *Site, p page[T]) view[T] {
	if p.tab != "" && (len(s.tabs) == 0 || s.tabs[len(s.tabs)-1].Name != p.tab) {
		s.tabs = append(s.tabs, tab{p.tab, p.path[1:]})
	}
	render, problem := newView[T](s, p.template, p.tab, p.funcs), newView[string](s, "problem", p.tab, nil)
	s.html.HandleFunc("GET "+p.path, func(w http.ResponseWriter, req *http.Request) {
		var note *flash
		if req.Header.Get("X-Refresh") == "" {
			note = s.flash.Swap(nil)
		}
		if data, err := p.load(req); err != nil {
			problem(w, statusOf(err), note, err.Error())
		} else {
			render(w, http.StatusOK, note, data)
		}
	})
	s.api.HandleFunc("GET "+p.path, func(w http.ResponseWriter, req *http.Request) {
		if data, err := p.load(req); err != nil {
			writeJSON(w, statusOf(err), apiError{err.Error()})
		} else {
			writeJSON(w, http.StatusOK, data)
		}
	})
	return render
}

func newView[T any](s *Site, name, tab string, funcs template.FuncMap) view[T] {
	parse := sync.OnceValue(func() *template.Template {
		return template.Must(template.New("layout.html").Funcs(commonFuncs()).Funcs(s.jobFuncs()).Funcs(funcs).ParseFS(files, "templates/layout.html", "templates/_*.html", "templates/"+name+".html"))
	})
	return func(w http.ResponseWriter, status int, note *flash, data T) {
		m := s.Machine()
		ids, _ := m.Inbox().IDs() // the inbox's own page reports a failure
		var out bytes.Buffer
		if err := parse().Execute(&out, frame[T]{s.gate.base + "/", m.Config.Repos[0].String(), tab, s.tabs, len(ids), note, data}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = out.WriteTo(w)
	}
}

// act registers a form's action. The browser then goes to the link next, where what do said, or its error, is flashed.
func (s *Site) act(path string, do func(*http.Request) (next, said string, err error)) {
	s.html.HandleFunc("POST "+path, func(w http.ResponseWriter, req *http.Request) {
		next, said, err := do(req)
		if err != nil {
			said = err.Error()
		}
		s.redirect(w, req, next, flash{said, err != nil})
	})
}

func (s *Site) redirect(w http.ResponseWriter, req *http.Request, link string, note flash) {
	if note.Text != "" {
		s.flash.Store(&note)
	}
	http.Redirect(w, req, s.gate.base+"/"+cmp.Or(strings.TrimPrefix(link, "/"), "inbox"), http.StatusSeeOther)
}

type apiError struct {
	Error string `json:"error"`
}

func writeJSON[T any](w http.ResponseWriter, status int, v T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // the client has left
}
