package web

import (
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"hb/internal/job"
)

const cardsPerPage = 25

type inboxPage struct {
	Count   int    `json:"count"`
	Page    int    `json:"page"`
	Pages   int    `json:"pages"`
	Triage  bool   `json:"triage"`
	Problem string `json:"problem,omitempty"` // with the cards that are left out
	Cards   []card `json:"cards"`
}

// card is a draft with the state of its form.
type card struct {
	job.Draft
	Ticked []int `json:"-"` // counted from 1; nil for all
	Page   int   `json:"-"` // of the inboxPage, if it is shown there
}

// Ticks reports whether point n is ticked.
func (c card) Ticks(n int) bool { return c.Ticked == nil || slices.Contains(c.Ticked, n) }

// Choices are the actions that send something.
func (c card) Choices() []job.Action {
	return slices.DeleteFunc(slices.Clone(c.Actions), func(a job.Action) bool { return a == job.Nothing })
}

// Sibling is the address of another issue in the card's repository.
func (c card) Sibling(number int) string {
	kind := "/issues/"
	if c.IsPull {
		kind = "/pull/"
	}
	return c.URL[:max(0, strings.LastIndex(c.URL, kind))] + "/issues/" + strconv.Itoa(number)
}

func (s *Site) inboxPages() {
	funcs := template.FuncMap{"codeLines": codeLines}
	show(s, page[inboxPage]{path: "/inbox", template: "inbox", tab: "Inbox", funcs: funcs, load: s.loadInbox})
	again := show(s, page[card]{path: "/cards/{id}", template: "card", tab: "Inbox", funcs: funcs, load: func(req *http.Request) (card, error) {
		d, err := s.Machine().Inbox().Get(req.PathValue("id"))
		return card{Draft: d}, err
	}})
	s.html.HandleFunc("POST /cards/{id}", func(w http.ResponseWriter, req *http.Request) { s.submitCard(w, req, again) })
}

func (s *Site) loadInbox(req *http.Request) (inboxPage, error) {
	m := s.Machine()
	all, err := s.cards.List(m.Inbox())
	in := inboxPage{Count: len(all), Pages: max(1, (len(all)+cardsPerPage-1)/cardsPerPage), Triage: m.Config.Triage.Enabled, Cards: []card{}}
	if err != nil {
		in.Problem = err.Error()
	}
	wanted, _ := strconv.Atoi(req.FormValue("page"))
	in.Page = min(max(wanted, 1), in.Pages)
	for _, d := range all[(in.Page-1)*cardsPerPage : min(in.Page*cardsPerPage, len(all))] {
		in.Cards = append(in.Cards, card{Draft: *d, Page: in.Page})
	}
	return in, nil
}

// tone is the colour of an action or a severity.
func tone(name string) string {
	return map[string]string{
		"comment": "blue", "label": "blue", "close": "purple", "approve": "green", "board": "green", "request_changes": "red",
		"blocker": "red", "major": "orange", "minor": "yellow",
	}[name]
}

type codeLine struct {
	Number int
	Text   string
}

func codeLines(f job.Finding) (lines []codeLine) {
	for line := range strings.Lines(f.Code) {
		lines = append(lines, codeLine{f.FirstLine + len(lines), strings.TrimRight(line, "\r\n")})
	}
	return lines
}
