package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"hb/cmd/hb/internal/consent"
	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/diagnostic"
	"hb/internal/job"
)

// readyIssues are those that get a Merge button.
type readyIssues []readyIssue

type readyIssue struct {
	Repo  string `json:"repo"`
	Issue int    `json:"issue"`
}

// Has reports whether the line's issue is one of them.
func (r readyIssues) Has(l status.Line) bool { return slices.Contains(r, readyIssue{l.Repo, l.Issue}) }

// readyAmong goes by the records as this machine last fetched them. The beat that takes the consent checks again.
func readyAmong(ctx context.Context, m *machine.Machine, lines []status.Line) (ready readyIssues) {
	for _, l := range lines {
		repo, found := m.Config.Find(l.Repo)
		if !found || l.Standing != job.Waiting {
			continue
		}
		stored, err := m.Records(job.BoardJob, repo.Repo).Get(ctx, l.Issue)
		diagnostic.Carry(ctx, err, "the issue gets no Merge button")
		if awaitsConsent(stored.Record) {
			ready = append(ready, readyIssue{l.Repo, l.Issue})
		}
	}
	return ready
}

// awaitsConsent reports whether its pull request is ready, or it has announced a part that no consent covers.
func awaitsConsent(rec job.Record) bool {
	if rec.Phase != job.PhaseSplit || rec.Epic.Landed {
		return rec.Phase == job.PhaseReady
	}
	for part, commit := range rec.Epic.Announced {
		if rec.Consent == nil || rec.Consent.Parts[part] != commit {
			return true
		}
	}
	return false
}

func (s *Site) merge(req *http.Request) (next, said string, err error) {
	m, err := s.online()
	if err != nil {
		return "work", "", err
	}
	repo, found := m.Config.Find(req.PostFormValue("repo"))
	number, err := strconv.ParseInt(req.PostFormValue("issue"), 10, 32)
	if !found || err != nil || number < 1 {
		return "work", "", errors.New("the form names no issue of a configured repository; press one of the Merge buttons")
	}
	ref := job.Ref{Repo: repo.Repo, Number: int(number)}
	given, err := consent.Give(req.Context(), m.GitHub, ref)
	if err != nil {
		return "work", "", err
	}
	s.BeatNow("consent to merge")
	return "work", fmt.Sprintf("Said /hb merge as %s on %s. hb answers on the issue.", given.By, ref), nil
}
