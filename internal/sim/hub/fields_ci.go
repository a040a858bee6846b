package hub

import (
	"maps"
	"slices"
)

// rollup is null for a commit with no checks.
func rollup(at commit) any {
	if len(at.checks()) == 0 {
		return nil
	}
	return checkRollup{at}
}

type checkRollup struct{ of commit }

func (checkRollup) typename() string { return "StatusCheckRollup" }

func (k *check) onceFinished(v any) any {
	if !k.finished() {
		return nil
	}
	return v
}

func defineChecks(s *schema) {
	define(s, "StatusCheckRollup", fields[checkRollup]{
		"commit: Commit": func(r checkRollup, _ *call) any { return r.of },
		"state": func(r checkRollup, c *call) any {
			if c.alsoSelects("contexts") { // GitHub then counts the superseded checks too
				return combinedState(r.of.checks())
			}
			return combinedState(r.of.latestChecks())
		},
		"contexts: StatusCheckRollupContextConnection": func(r checkRollup, c *call) any {
			if c.fineGrained && c.by.kind != "Bot" && r.of.repo.private {
				return failure("FORBIDDEN", "Resource not accessible by personal access token")
			}
			return r.of.checks()
		},
	})
	define(s, "StatusCheckRollupContextConnection", fields[page]{
		"checkRunCountsByState: CheckRunStateCount":           func(p page, _ *call) any { return countsByState(p, "CheckRun") },
		"statusContextCountsByState: StatusContextStateCount": func(p page, _ *call) any { return countsByState(p, "StatusContext") },
	})
	s.plain("CheckRunStateCount", "state, count")
	s.plain("StatusContextStateCount", "state, count")
	define(s, "CheckRun", fields[*check]{
		"name":        func(k *check, _ *call) any { return k.name },
		"detailsUrl":  func(k *check, _ *call) any { return k.url },
		"startedAt":   func(k *check, _ *call) any { return k.at },
		"completedAt": func(k *check, _ *call) any { return k.onceFinished(k.at) },
		"status":      func(k *check, _ *call) any { return k.status() },
		"conclusion":  func(k *check, _ *call) any { return orNull(k.conclusion()) },
		"title":       func(k *check, _ *call) any { return k.onceFinished(k.name) },
		"summary":     func(k *check, _ *call) any { return k.onceFinished(k.summary()) },

		"checkSuite: CheckSuite": func(k *check, _ *call) any { return record{"CheckSuite", values{"workflowRun": k.run}} },
	})
	s.plain("CheckSuite", "workflowRun: WorkflowRun")
	define(s, "WorkflowRun", fields[*workflowRun]{
		"databaseId": func(run *workflowRun, _ *call) any { return run.serial },
		"event":      func(run *workflowRun, _ *call) any { return run.on.event },
		"runAttempt": func(run *workflowRun, _ *call) any { return run.attempt },
		"url":        func(run *workflowRun, _ *call) any { return run.url() },

		"workflow: Workflow": func(run *workflowRun, _ *call) any { return record{"Workflow", values{"name": run.workflow}} },
	})
	s.plain("Workflow", "name")
	define(s, "StatusContext", fields[*check]{
		"context":     func(k *check, _ *call) any { return k.name },
		"state":       func(k *check, _ *call) any { return k.state },
		"targetUrl":   func(k *check, _ *call) any { return k.url },
		"createdAt":   func(k *check, _ *call) any { return k.at },
		"description": func(k *check, _ *call) any { return k.summary() },
	})
}

func countsByState(p page, kind string) []record {
	counts := map[string]int{}
	for _, k := range p.list.Interface().([]*check) {
		if k.kind == kind {
			counts[k.state]++
		}
	}
	return mapped(slices.Sorted(maps.Keys(counts)), func(state string) record {
		return record{kind + "StateCount", values{"state": state, "count": counts[state]}}
	})
}
