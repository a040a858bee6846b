package web

import (
	"net/http"

	"hb/heartbeat/journal"
	"hb/heartbeat/status"
)

const jobsOnPage = 25

type historyPage struct {
	status.Account
	Persona string `json:"persona,omitempty"`
	Page    int    `json:"page"`
	More    bool   `json:"more"` // there is a next page of jobs
}

// Charts are drawn only for a browser.
func (p historyPage) Charts() []chart { return []chart{spendChart(p.Account), outcomeChart(p.Account)} }

// Spans are the periods on offer, in days.
func (historyPage) Spans() []int { return []int{7, 30, 90} }

func (s *Site) historyPage(index *journal.Index) {
	show(s, page[historyPage]{path: "/history", template: "history", tab: "History", load: func(req *http.Request) (p historyPage, err error) {
		days, err := number("days", req.FormValue("days"), 30, 1, 366)
		if err != nil {
			return p, err
		}
		p.Page, err = number("page", req.FormValue("page"), 1, 1, 1_000_000)
		if err != nil {
			return p, err
		}
		p.Persona = req.FormValue("persona")
		p.Account, err = status.Sum(s.Machine(), index, status.Period{Days: days, Persona: p.Persona, Skip: (p.Page - 1) * jobsOnPage, Most: jobsOnPage})
		p.More = p.Page*jobsOnPage < p.Total.Jobs
		return p, err
	}})
}
