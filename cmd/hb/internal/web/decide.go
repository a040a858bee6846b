package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"hb/heartbeat/inbox"
	"hb/internal/job"
)

// submitCard takes a card's form. Unless the person is done with the card, the form comes back as they filled it in.
func (s *Site) submitCard(w http.ResponseWriter, req *http.Request, again view[card]) {
	form := req.PostForm
	approval := inbox.Approval{Action: job.Action(form.Get("action")), Points: []int{}}
	for _, point := range form["point"] {
		n, _ := strconv.Atoi(point) // there is no point 0
		approval.Points = append(approval.Points, n)
	}
	said, err := s.decide(req, approval)
	page, _ := strconv.Atoi(form.Get("page"))
	if err == nil && (page > 0 || form.Get("do") != "save") {
		link := "inbox"
		if page > 1 {
			link += "?page=" + strconv.Itoa(page)
		}
		s.redirect(w, req, link, flash{Text: said})
		return
	}
	if err != nil {
		said = err.Error()
	}
	d, _ := s.Machine().Inbox().Get(req.PathValue("id")) // without one, the reply is still shown
	if statusOf(err) == http.StatusConflict && d.Stage == job.Undecided {
		said = "Not sent: " + strings.TrimPrefix(said, "card "+d.ID+": ")
	}
	if form.Has("reply") && d.Stage != job.Sending {
		d.Reply = form.Get("reply")
	}
	if approval.Action != "" && d.Stage == job.Undecided {
		d.Action = approval.Action
	}
	again(w, statusOf(err), &flash{said, err != nil}, card{Draft: d, Ticked: approval.Points})
}

// decide saves the reply first, so that it outlives a failure to send it.
func (s *Site) decide(req *http.Request, approval inbox.Approval) (said string, err error) {
	ctx, id, form := req.Context(), req.PathValue("id"), req.PostForm
	var d job.Draft
	if form.Has("reply") && form.Get("do") != "ignore" {
		d, err = inbox.Edit(ctx, s.Machine(), id, form.Get("reply"))
		if err != nil {
			return "", err
		}
	}
	switch form.Get("do") {
	case "save":
		return "Saved the draft. Nothing has been sent.", nil
	case "ignore":
		d, err = inbox.Ignore(ctx, s.Machine(), id)
		return fmt.Sprintf("Ignored the card for %s.", d.Ref), err
	case "approve":
		m, err := s.online()
		if err != nil {
			return "", err
		}
		approval.Anyway = d.Stale != "" && form.Get("anyway") == d.Stale // the reason that the person saw
		d, err = inbox.Approve(ctx, m, id, approval)
		return fmt.Sprintf("Sent to %s: %s.", d.Ref, d.Action.Words()), err
	}
	return "", badInput{errors.New("the form names no decision; press one of its buttons")}
}
