package web

import (
	"cmp"
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"hb/heartbeat/journal"
	"hb/internal/github"
	"hb/internal/job"
)

// jobFuncs word jobs and their figures, for every template.
func (s *Site) jobFuncs() template.FuncMap {
	return template.FuncMap{
		"dollars": job.Dollars, "cost": cost, "took": took, "outcomeTone": outcomeTone, "dayName": dayName,
		"pct":       func(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) + "%" },
		"words":     func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"issueName": func(repo string, number int) string { return s.Machine().Config.IssueName(repo, number) },
		"issueURL": func(repo string, number int) string {
			return fmt.Sprintf("%s/%s/issues/%d", github.WebURL(s.Machine().Config.Repos[0].Host), repo, number)
		},
	}
}

// cost never passes an unknown cost off as nothing.
func cost(t journal.Tally) string {
	switch {
	case t.Unknown == 0:
		return t.Cost()
	case t.USD == 0:
		return "unknown"
	}
	return fmt.Sprintf("%s + %d unknown", t.Cost(), t.Unknown)
}

func took(seconds int) string {
	switch d := time.Duration(seconds) * time.Second; {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
	}
}

// outcomeTone is the colour of an outcome.
func outcomeTone(o job.Outcome) string {
	switch o {
	case job.Done, job.Merged, job.Drafted:
		return "green"
	case job.Progress, job.Route, job.Escalate, job.Split, job.Landing:
		return "blue"
	case job.Blocked, job.Plan, job.Stopped:
		return "yellow"
	case job.Failed, job.Unavailable:
		return "red"
	}
	return "grey"
}

// number reads a parameter that may be missing.
func number(name, text string, missing, least, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(missing)))
	if err != nil || n < least || n > most {
		return 0, badInput{fmt.Errorf("%s must be a number from %d to %d", name, least, most)}
	}
	return n, nil
}
