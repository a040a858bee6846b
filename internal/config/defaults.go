package config

import "time"

// DefaultDayUSD is limits.day.usd unless the config sets it.
const DefaultDayUSD = 100

// DefaultLabels are hb's labels unless the config renames them.
func DefaultLabels() Labels {
	return Labels{Working: "agent-working", Blocked: "agent-blocked", Plan: "agent-plan", PlanFirst: "agent-plan-first"}
}

// DefaultStatus names the columns of a Project that hb creates.
func DefaultStatus() Status {
	return Status{Todo: []string{"Todo"}, InProgress: "In Progress", InReview: "In Review", Done: "Done"}
}

func defaults() Config {
	status := DefaultStatus()
	status.InReview = "" // Load decides, since it depends on whether the file lists columns
	return Config{
		Status:   status,
		Labels:   DefaultLabels(),
		Harness:  "claude",
		Schedule: "*/15 * * * *",
		Notify:   "desktop",
		Slots:    1,
		Limits: Limits{
			Session: SessionLimits{Time: 45 * time.Minute, Silence: 15 * time.Minute, USD: 10, Tokens: 20_000_000},
			Issue:   IssueLimits{Sessions: 10, Failures: 3, USD: 40, Stalls: 3, Handovers: 6, Rounds: 5, Reviews: 3, Depth: 2},
			Day:     DayLimits{Sessions: 40, USD: DefaultDayUSD},
			Stack:   10,
			Lease:   10 * time.Minute,
		},
		Merge:   Merge{When: MergeAsked},
		Sandbox: Sandbox{Enabled: true},
		Quiet:   Quiet{Allow: "none"},
		Web:     Web{Enabled: true, Listen: "8378"},
		Summons: Summons{Enabled: true, Trigger: DefaultTrigger, Branches: []string{"hb/*"}},
		Triage: Triage{
			Persona: TriagePersona, RemindAfter: 24 * time.Hour,
			Limits: TriageLimits{Day: DayLimits{Sessions: 20, USD: 10}, Item: 3},
		},
		RecordRefs: "refs/hb",
	}
}
