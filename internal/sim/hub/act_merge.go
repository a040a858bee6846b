package hub

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

func mergeVerbs() map[string]verb {
	return map[string]verb{
		"merge PR [merge|squash|rebase]": func(a *action) error {
			return a.merge(a.issue, mergeRequest{method: cmp.Or(a.word(0), "merge"), bypass: true})
		},
		"enqueue PR":             func(a *action) error { return a.enqueue(a.issue, "") },
		"land PR":                func(a *action) error { return a.land(a.issue) },
		"eject PR":               func(a *action) error { return a.dequeue(a.issue) },
		"draft PR on|off":        func(a *action) error { return a.setDraft(a.issue, a.word(0) == "on") },
		"delete-branch BRANCH":   func(a *action) error { return a.deleteBranch(a.in, a.word(0)) },
		"rules BRANCH [RULE...]": (*action).replaceRules,
		"merge-methods LIST [MORE...]": func(a *action) error {
			methods := commaWords(a.words)
			if err := checkMethods(methods...); err != nil {
				return err
			}
			a.in.mergeMethods = methods
			return nil
		},
		"delete-branch-on-merge on|off": func(a *action) error {
			a.in.deleteBranchOnMerge = a.word(0) == "on"
			return nil
		},
		"async-merges hold|run": func(a *action) error {
			a.asyncMerges.held = a.word(0) == "hold"
			return nil
		},
	}
}

func (a *action) replaceRules() error {
	var rules BranchRules
	for _, word := range a.words[1:] {
		name, value, _ := strings.Cut(word, "=")
		count, notCount := strconv.Atoi(value)
		switch {
		case name == "checks" && value != "":
			rules.Checks = strings.Split(value, ",")
		case name == "approvals" && notCount == nil:
			rules.Approvals = count
		case word == "dismiss_stale":
			rules.DismissStale = true
		case word == "last_push":
			rules.LastPush = true
		case word == "up_to_date":
			rules.UpToDate = true
		case name == "methods":
			rules.Methods = strings.Split(value, ",")
		case name == "queue" && value != "":
			rules.Queue = value
		default:
			return fmt.Errorf("a rule is %q: use checks=NAME,NAME, approvals=N, dismiss_stale, last_push, up_to_date, methods=METHOD,METHOD or queue=METHOD", word)
		}
	}
	return a.in.setRules(a.word(0), rules)
}
