package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/internal/job"
)

// Period chooses past jobs.
type Period struct {
	Days       int    // up to and including today
	Persona    string // "" for all
	Skip, Most int    // of the jobs to list
}

// Account is what this machine's jobs came to in a period.
type Account struct {
	Total    Share           `json:"total"`
	Days     []Day           `json:"days"`     // oldest first, with the idle ones
	Personas []Share         `json:"personas"` // the dearest first; "" is hb's own chores
	Jobs     []journal.Entry `json:"jobs"`     // newest first
}

// Share is the part of an account that one persona, or all, makes up.
type Share struct {
	Persona string `json:"persona,omitempty"`
	journal.Tally
	Outcomes map[job.Outcome]int `json:"outcomes"`
}

// Day is one day of this machine's calendar.
type Day struct {
	Date string `json:"date"`
	Share
	Personas map[string]journal.Tally `json:"personas"`
}

func (s *Share) add(sum journal.Sum) {
	s.Add(sum.Tally)
	s.Outcomes[sum.Outcome] += sum.Jobs
}

func newShare(persona string) Share { return Share{Persona: persona, Outcomes: map[job.Outcome]int{}} }

// Sum adds up this config's jobs by day and by persona.
func Sum(m *machine.Machine, index *journal.Index, p Period) (Account, error) {
	a, days, personas := Account{Total: newShare(""), Days: make([]Day, p.Days), Personas: []Share{}}, map[string]*Day{}, map[string]Share{}
	year, month, today := time.Now().Date()
	for i := range a.Days {
		date := time.Date(year, month, today+i+1-p.Days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		a.Days[i] = Day{date, newShare(""), map[string]journal.Tally{}}
		days[date] = &a.Days[i]
	}
	ours := oursIn(m)
	found, err := index.Select(m.Log(), func(g journal.Group) bool {
		return days[g.Day] != nil && (p.Persona == "" || p.Persona == g.Persona) && ours(g)
	}, p.Skip, p.Most)
	for _, sum := range found.Sums {
		share, known := personas[sum.Persona]
		if !known {
			share = newShare(sum.Persona)
		}
		day := days[sum.Day]
		onDay := day.Personas[sum.Persona]
		a.Total.add(sum)
		day.add(sum)
		share.add(sum)
		onDay.Add(sum.Tally)
		personas[sum.Persona], day.Personas[sum.Persona] = share, onDay
	}
	a.Jobs, a.Personas = found.Entries, slices.AppendSeq(a.Personas, maps.Values(personas))
	slices.SortFunc(a.Personas, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.USD, a.USD), b.Jobs-a.Jobs, cmp.Compare(a.Persona, b.Persona))
	})
	return a, err
}

// oursIn returns a test for this config's groups, which looks each repository up once.
func oursIn(m *machine.Machine) func(journal.Group) bool {
	known := map[string]bool{}
	return func(g journal.Group) bool {
		ours, asked := known[g.Repo]
		if !asked {
			_, ours = m.Config.Find(g.Repo)
			known[g.Repo] = ours
		}
		return ours
	}
}

// Latest is History for a process that keeps an index.
func Latest(m *machine.Machine, index *journal.Index, most int) ([]journal.Entry, error) {
	found, err := index.Select(m.Log(), oursIn(m), 0, most)
	return found.Entries, err
}

// IndexedSession is SessionOfRun for a process that keeps an index. It also finds jobs that ran no agent.
func IndexedSession(m *machine.Machine, index *journal.Index, run string) (Session, error) {
	sessions, err := findSessions(m, 0, func(e journal.Entry) bool { return e.Run == run })
	if len(sessions) == 0 {
		var e journal.Entry
		e, err = index.Find(m.Log(), run)
		if repo, ours := m.Config.Find(e.Repo); ours && e.Run != "" {
			sessions = []Session{{Entry: e, State: Ended, ref: job.Ref{Repo: repo.Repo, Number: e.Issue}}}
		}
	}
	return first(sessions, err, " of run "+run)
}
