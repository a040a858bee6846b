package setup

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hb/internal/config"
	"hb/internal/job"
)

// What boards call each column, the surest name first, as bare spells them.
const (
	todoNames = "ready readyfordev readyfordevelopment readyforwork readytostart selectedfordevelopment selected " +
		"todo upnext nextup next queued queue planned notstarted open"
	inProgressNames = "inprogress doing wip workinprogress indevelopment indev started active working ongoing"
	inReviewNames   = "inreview review codereview needsreview readyforreview underreview awaitingreview reviewing prreview"
	doneNames       = "done completed complete finished shipped merged resolved closed released"
)

// bare reduces a column's name to its letters, without emoji, :shortcodes: or numbering.
func bare(name string) string {
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(name)), func(word string) bool {
		return strings.HasPrefix(word, ":") && strings.HasSuffix(word, ":")
	})
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, strings.Join(words, ""))
}

func guess(columns []string, names string) string {
	for name := range strings.FieldsSeq(names) {
		if i := slices.IndexFunc(columns, func(c string) bool { return bare(c) == name }); i >= 0 {
			return columns[i]
		}
	}
	return ""
}

// guessTodo looks only left of started work: a Ready to its right is ready for something else.
func guessTodo(columns []string, inProgress string) string {
	before := columns[:max(slices.Index(columns, inProgress), 0)]
	if len(before) == 0 {
		return guess(columns, todoNames)
	}
	if todo := guess(before, todoNames); todo != "" {
		return todo
	}
	// A backlog is the queue only when no column lies between it and started work.
	return guess(before[len(before)-1:], "backlog")
}

// findColumn returns the column that a person means, who need not type its emoji.
func findColumn(columns []string, flag, name string) (string, error) {
	if i := job.IndexName(columns, name); i >= 0 {
		return columns[i], nil
	}
	alike := slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return bare(c) != bare(name) })
	if len(alike) == 1 && bare(name) != "" && !strings.ContainsFunc(name, unicode.IsDigit) {
		return alike[0], nil
	}
	return "", &config.Error{Key: flag, Problem: fmt.Sprintf("the Project has no column %q", name), Remedy: config.Suggest(name, columns)}
}

// mapColumns gives each meaning the column from its flag, else a guess, else asks.
func mapColumns(columns []string, given config.Status, ask Asker) (s config.Status, err error) {
	s = given
	s.Todo = slices.Clone(given.Todo)
	type meaning struct {
		flag   string
		column *string
	}
	meanings := []meaning{{"--in-progress", &s.InProgress}, {"--in-review", &s.InReview}, {"--done", &s.Done}}
	for i := range s.Todo {
		meanings = append(meanings, meaning{"--todo", &s.Todo[i]})
	}
	for _, m := range meanings {
		if *m.column == "" {
			continue
		}
		*m.column, err = findColumn(columns, m.flag, *m.column)
		if err != nil {
			return s, err
		}
	}

	free := func() []string {
		taken := append([]string{s.InProgress, s.InReview, s.Done}, s.Todo...)
		return slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return slices.Contains(taken, c) })
	}
	for i, names := range []string{inProgressNames, inReviewNames, doneNames} {
		if column := meanings[i].column; *column == "" {
			*column = guess(free(), names)
		}
	}
	if len(s.Todo) == 0 {
		todo := guessTodo(columns, s.InProgress)
		if !slices.Contains(free(), todo) {
			todo = ""
		}
		s.Todo = []string{todo}
	}

	var unknown []string
	for _, need := range []struct {
		meaning
		holds string
	}{
		{meaning{"--todo", &s.Todo[0]}, "work that is ready to start"},
		{meanings[0], "started work"},
		{meanings[2], "finished work"},
	} {
		if *need.column == "" && len(free()) > 0 {
			*need.column, err = ask.Choose("Which column holds "+need.holds+"?", free(), "")
			if err != nil {
				return s, err
			}
		}
		if *need.column == "" {
			unknown = append(unknown, need.flag+" COLUMN")
		}
	}
	if len(unknown) > 0 {
		return s, &config.Error{
			Problem: "cannot tell what the Project's columns " + config.QuoteList(columns) + " mean",
			Remedy:  "pass " + strings.Join(unknown, " ") + ", after adding any that it lacks",
		}
	}
	return s, nil
}
