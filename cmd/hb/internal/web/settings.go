package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"hb/cmd/hb/internal/settings"
	"hb/heartbeat/pause"
	"hb/internal/config"
)

// field is a setting that the page may change. None runs a command, opens the sandbox or says whom hb trusts.
type field struct {
	Section, Group, Key, Name string
	Help                      string // by default, the key's own
	Choices                   []string
}

func everyday() []field {
	const session, issue, day = "One session", "One issue, until a person replies", "The last 24 hours, over all machines"
	return []field{
		{"beats", "Schedule", "schedule", "Schedule", "", nil},
		{"beats", "Schedule", "slots", "Slots", "", nil},
		{"beats", "Quiet hours", "quiet.hours", "Hours", "", nil},
		{"beats", "Quiet hours", "quiet.zone", "Time zone", "", nil},
		{"beats", "Quiet hours", "quiet.allow", "Allow", "", []string{"none", "read"}},
		{"limits", day, "limits.day.usd", "Dollars", "", nil},
		{"limits", day, "limits.day.sessions", "Sessions", "", nil},
		{"limits", session, "limits.session.usd", "Dollars", "", nil},
		{"limits", session, "limits.session.tokens", "Tokens", "", nil},
		{"limits", session, "limits.session.time", "Time", "", nil},
		{"limits", session, "limits.session.silence", "Silence", "", nil},
		{"limits", issue, "limits.issue.usd", "Dollars", "", nil},
		{"limits", issue, "limits.issue.sessions", "Sessions", "", nil},
		{"limits", issue, "limits.issue.failures", "Failures", "", nil},
		{"limits", issue, "limits.issue.stalls", "Stalls", "", nil},
		{"limits", issue, "limits.issue.handovers", "Hand-overs", "", nil},
		{"limits", issue, "limits.issue.rounds", "Rounds", "", nil},
		{"limits", issue, "limits.issue.depth", "Depth", "", nil},
		{"triage", "Drafts", "triage.enabled", "Triage", "draft answers to outsiders, for the inbox", []string{"true", "false"}},
		{"triage", "Drafts", "triage.language", "Language", "", nil},
		{"triage", "Drafts", "triage.remind_after", "Remind after", "", nil},
		{"triage", "Triage's own budget", "triage.limits.day.usd", "Dollars in 24 hours", "", nil},
		{"triage", "Triage's own budget", "triage.limits.day.sessions", "Sessions in 24 hours", "", nil},
		{"triage", "Triage's own budget", "triage.limits.item", "Sessions on one item", "", nil},
	}
}

type setting struct {
	config.Setting
	Editable bool  `json:"editable"`
	Field    field `json:"-"`
}

type settingsPage struct {
	Settings []setting     `json:"settings"`
	Pauses   []pause.Pause `json:"pauses"`
	Section  string        `json:"-"`
	Problem  string        `json:"problem,omitempty"`
}

type settingGroup struct {
	Name     string
	Settings []setting
}

// Sections are the page's own menu.
func (settingsPage) Sections() []tab {
	return []tab{{"Beats", "beats"}, {"Limits", "limits"}, {"Triage", "triage"}, {"All settings", "all"}}
}

// Groups are the section's settings, in the order of everyday.
func (p settingsPage) Groups() (groups []settingGroup) {
	for _, f := range everyday() {
		s := p.find(f.Key)
		if f.Section != p.Section || s.Key == "" {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != f.Group {
			groups = append(groups, settingGroup{Name: f.Group})
		}
		f.Help = cmp.Or(f.Help, s.Help)
		if strings.HasSuffix(strings.ToLower(f.Name), f.Help) || strings.HasPrefix(strings.ToLower(f.Name), f.Help) {
			f.Help = ""
		}
		s.Field = f
		last := &groups[len(groups)-1]
		last.Settings = append(last.Settings, s)
	}
	return groups
}

func (p settingsPage) find(key string) setting {
	if i := slices.IndexFunc(p.Settings, func(s setting) bool { return s.Key == key }); i >= 0 {
		return p.Settings[i]
	}
	return setting{}
}

func (s *Site) loadSettings(req *http.Request) (settingsPage, error) {
	m, fields := s.Machine(), everyday()
	p := settingsPage{Settings: []setting{}, Section: cmp.Or(req.FormValue("section"), "beats")}
	if !slices.ContainsFunc(p.Sections(), func(t tab) bool { return t.Link == p.Section }) {
		return p, errNotFound
	}
	// Pausing must work while the config is broken.
	inForce, configErr := settings.List(req.Context(), m)
	pauses, err := m.PausesInForce()
	p.Pauses = pauses
	if err != nil || configErr != nil {
		p.Problem = errors.Join(configErr, err).Error()
	}
	for _, c := range inForce {
		listed := slices.ContainsFunc(fields, func(f field) bool { return f.Key == c.Key })
		p.Settings = append(p.Settings, setting{Setting: c, Editable: listed && !strings.HasPrefix(c.Origin, "$")})
	}
	return p, nil
}

func (s *Site) settingsPages() {
	show(s, page[settingsPage]{path: "/settings", template: "settings", tab: "Settings", load: s.loadSettings})
	s.act("/settings", s.set)
}

func (s *Site) set(req *http.Request) (next, said string, err error) {
	p, err := s.loadSettings(req)
	if err != nil {
		return "settings", "", err
	}
	next, key := "settings?section="+p.Section, req.FormValue("key")
	if !p.find(key).Editable {
		return next, "", errors.New("that setting cannot be changed here; use `hb config set`")
	}
	changed, caveats, err := settings.Set(req.Context(), s.Machine().ConfigDir, key, req.FormValue("value"))
	if err != nil {
		return next, "", fmt.Errorf("not saved: %w", err)
	}
	return next, strings.Join(append([]string{fmt.Sprintf("Saved %s: %s", key, cmp.Or(changed[0].Text, "not set"))}, caveats...), "\n"), nil
}
