package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// action is one verb being carried out.
type action struct {
	*call
	in     *repo
	issue  *issue   // the verb's ISSUE or PR
	words  []string // those after it
	result string
}

// verb is keyed by its usage, which also sets how many words it takes.
type verb func(*action) error

// Act does what a person or the world does, written as words; the tables in
// the act*.go files list them. It obeys permissions but counts as no
// request. It returns the number of a new issue or pull request, the id of a
// new commit or check, the address of an upload, and otherwise nothing.
//
// ISSUE and PR are N or owner/repo#N. BRANCH and HEAD may be LOGIN:BRANCH, in
// that user's fork. INDEX counts from 1. LINES is N or FIRST-LAST. A leading
// "in owner/repo" picks another repository than the board's first.
func (h *Hub) Act(login string, args ...string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catchUp(true) // people are slower than GitHub
	defer h.catchUp(true)
	a := &action{call: h.as(login), in: h.repos[0]}
	if len(args) > 1 && args[0] == "in" {
		a.in = h.repo(args[1])
		if a.in == nil {
			return "", fmt.Errorf("there is no repository %q", args[1])
		}
		args = args[2:]
	}
	for usage, run := range verbs() {
		if name, params, _ := strings.Cut(usage, " "); len(args) > 0 && name == args[0] {
			if err := a.bind(params, args[1:]); err != nil {
				return "", fmt.Errorf("%w; usage: %s", err, usage)
			}
			if err := run(a); err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			return a.result, nil
		}
	}
	return "", fmt.Errorf("cannot do %q; the verbs are:\n%s", args, Verbs())
}

// Verbs lists the usage of each verb that Act takes, one a line.
func Verbs() string { return strings.Join(slices.Sorted(maps.Keys(verbs())), "\n") }

func (a *action) bind(params string, words []string) (err error) {
	required, _, _ := strings.Cut(params, "[")
	all := strings.Fields(params)
	if len(words) < len(strings.Fields(required)) || len(words) > len(all) && !strings.Contains(params, "...") {
		return errors.New("wrong number of words")
	}
	for n, word := range words[:min(len(words), len(all))] {
		param := strings.Trim(all[n], "[]")
		if strings.Contains(param, "|") && param == strings.ToLower(param) {
			if err := oneOf("a word", word, strings.Split(param, "|")...); err != nil {
				return err
			}
		}
	}
	a.words = words
	if first, _, _ := strings.Cut(params, " "); first == "ISSUE" || first == "PR" {
		a.words = words[1:]
		a.issue, err = a.issueAt(a.in, words[0])
		if err == nil && first == "PR" && a.issue.pull == nil {
			err = fmt.Errorf("%s is no pull request", a.issue.ref())
		}
	}
	return err
}

// word returns "" for an optional word that was left out.
func (a *action) word(n int) string {
	if n < len(a.words) {
		return a.words[n]
	}
	return ""
}

var verbs = sync.OnceValue(func() map[string]verb {
	table := map[string]verb{
		"open TITLE BODY [LABEL...]": func(a *action) error {
			return a.made(a.openIssue(a.in, a.word(0), a.word(1), a.labelsNamed(a.in, a.words[2:]), nil))
		},
		"comment ISSUE TEXT": func(a *action) error {
			_, err := a.comment(a.issue, a.word(0))
			return err
		},
		"edit ISSUE BODY":    func(a *action) error { return a.edit(a.issue, a.issue.title, a.word(0)) },
		"rename ISSUE TITLE": func(a *action) error { return a.edit(a.issue, a.word(0), a.issue.body) },
		"edit-comment ISSUE INDEX TEXT": func(a *action) error {
			return a.eachComment(func(cm *comment) error { return a.editComment(a.issue, cm, a.word(1)) })
		},
		"delete-comment ISSUE INDEX|all": func(a *action) error {
			return a.eachComment(func(cm *comment) error { return a.deleteComment(a.issue, cm) })
		},
		"label ISSUE NAME":                    func(a *action) error { return a.addLabels(a.issue, a.labelsNamed(a.issue.repo, a.words)) },
		"unlabel ISSUE NAME":                  func(a *action) error { return a.removeLabels(a.issue, a.labelsNamed(a.issue.repo, a.words)) },
		"assign ISSUE [LOGIN]":                func(a *action) error { return a.assign(a.issue, []*account{a.account(cmp.Or(a.word(0), a.by.login))}) },
		"move ISSUE COLUMN":                   func(a *action) error { return a.choose("Status") },
		"priority ISSUE NAME":                 func(a *action) error { return a.choose("Priority") },
		"close ISSUE [completed|not_planned]": func(a *action) error { return a.close(a.issue, strings.ToUpper(a.word(0))) },
		"reopen ISSUE":                        func(a *action) error { return a.reopen(a.issue) },
		"lock ISSUE":                          func(a *action) error { return a.lock(a.issue, true) },
		"unlock ISSUE":                        func(a *action) error { return a.lock(a.issue, false) },
		"delete ISSUE":                        func(a *action) error { return a.deleteIssue(a.issue) },
		"block ISSUE BY": func(a *action) error {
			blocker, err := a.issueAt(a.in, a.word(0))
			if err != nil {
				return err
			}
			return a.block(a.issue, blocker)
		},
		"push BRANCH PATH CONTENT": func(a *action) error {
			r, branch, err := a.branch()
			if err == nil {
				a.result, err = a.push(r, branch, a.word(1), a.word(2))
			}
			return err
		},
		"pull HEAD TITLE [BODY]": func(a *action) error {
			r, branch, err := a.branch()
			if err != nil {
				return err
			}
			return a.made(a.openPull(a.in, &pull{headRepo: r, head: branch, base: a.in.defaultBranch}, a.word(1), a.word(2)))
		},
		"review PR approve|changes|comment|pending BODY [PATH LINES TEXT]": (*action).submitReview,
		"request-review PR LOGIN":          func(a *action) error { return a.requestReviews(a.issue, []*account{a.account(a.word(0))}, true) },
		"threads PR COUNT PATH LINES TEXT": (*action).openThreads,
		"upload [UUID]": func(a *action) (err error) {
			a.result, err = a.upload(a.in, cmp.Or(a.word(0), a.newUUID()))
			return err
		},
		"reply PR INDEX TEXT": func(a *action) error {
			return a.inThread(func(t *reviewThread) error {
				_, err := a.replyIn(t, a.word(1))
				return err
			})
		},
		"resolve PR INDEX":      func(a *action) error { return a.inThread(a.resolveThread) },
		"retarget PR BRANCH":    func(a *action) error { return a.retarget(a.issue, a.word(0)) },
		"rename-branch OLD NEW": func(a *action) error { return a.in.renameBranch(a.word(0), a.word(1)) },
	}
	maps.Copy(table, ciVerbs())
	maps.Copy(table, mergeVerbs())
	maps.Copy(table, worldVerbs())
	return table
})

func (a *action) made(i *issue, err error) error {
	if err == nil {
		a.result = strconv.Itoa(i.number)
	}
	return err
}

// labelsNamed makes missing labels, as the web page offers to.
func (a *action) labelsNamed(r *repo, names []string) []*label {
	return mapped(names, func(name string) *label { return a.ensureLabel(r, name) })
}

func (a *action) eachComment(do func(*comment) error) error {
	comments := a.issue.comments
	if a.word(0) != "all" {
		n, _ := strconv.Atoi(a.word(0))
		if n < 1 || n > len(comments) {
			return fmt.Errorf("there is no comment %q: %s has %d, counted from 1", a.word(0), a.issue.ref(), len(comments))
		}
		comments = comments[n-1 : n]
	}
	return errors.Join(mapped(comments, do)...)
}

// choose sets a field on the newest Project, adding the issue if need be.
func (a *action) choose(fieldName string) error {
	if len(a.projects) == 0 {
		return errors.New("there is no Project")
	}
	p := a.projects[len(a.projects)-1]
	f, o, err := p.choice(fieldName, a.word(0))
	if err != nil {
		return err
	}
	it, err := a.addItem(p, a.issue)
	if err != nil {
		return err
	}
	a.runWorkflows(true)
	if f.issueField != nil {
		return a.updateIssueField(a.issue, f, o.id)
	}
	return a.updateValue(it, f, o.id)
}

func (a *action) branch() (*repo, string, error) {
	owner, branch, forked := strings.Cut(a.word(0), ":")
	if !forked {
		return a.in, a.word(0), nil
	}
	fork, err := a.forkOf(a.in, a.account(owner))
	return fork, branch, err
}

func (a *action) submitReview() error {
	var notes []lineNote
	if len(a.words) > 2 {
		note, err := parseNote(a.word(2), a.word(3), a.word(4))
		if err != nil {
			return err
		}
		notes = []lineNote{note}
	}
	state := map[string]string{"approve": "APPROVED", "changes": "CHANGES_REQUESTED", "comment": "COMMENTED", "pending": "PENDING"}[a.word(0)]
	_, err := a.review(a.issue, "", state, a.word(1), notes)
	return err
}

// openThreads submits one review with many comments on the same lines. Each starts with its number.
func (a *action) openThreads() error {
	count, err := strconv.Atoi(a.word(0))
	if err != nil {
		return err
	}
	var notes []lineNote
	for n := range count {
		note, err := parseNote(a.word(1), a.word(2), fmt.Sprintf("%d. %s", n+1, a.word(3)))
		if err != nil {
			return err
		}
		notes = append(notes, note)
	}
	_, err = a.review(a.issue, "", "COMMENTED", "", notes)
	return err
}

// parseNote takes the lines as N or FIRST-LAST.
func parseNote(path, lines, text string) (lineNote, error) {
	first, last, isRange := strings.Cut(lines, "-")
	if !isRange {
		first, last = "0", lines
	}
	startLine, badFirst := strconv.Atoi(first)
	line, badLast := strconv.Atoi(last)
	if badFirst != nil || badLast != nil || text == "" {
		return lineNote{}, errors.New("a line comment takes a path, a line such as 4 or a range such as 2-4, and a text")
	}
	return lineNote{path: path, side: "RIGHT", startLine: startLine, line: line, body: text}, nil
}

func (a *action) inThread(do func(*reviewThread) error) error {
	threads := a.issue.pull.threads
	n, _ := strconv.Atoi(a.word(0))
	if n < 1 || n > len(threads) {
		return fmt.Errorf("there is no review thread %q: %s has %d, counted from 1", a.word(0), a.issue.ref(), len(threads))
	}
	return do(threads[n-1])
}
