package config

import (
	"fmt"
	"strings"
	"time"
)

func quietAllows() []string { return []string{"none", "read"} }

// Quiet is the part of each day in which no session starts. The zero value has none.
type Quiet struct {
	Hours    string `yaml:"hours" jsonschema:"when no session starts, such as 22:00-07:00, or off"`
	ZoneName string `yaml:"zone" jsonschema:"the time zone of those hours, such as Europe/Berlin"`
	Allow    string `yaml:"allow" jsonschema:"none, or read to let reading personas work"`

	From, To int            `yaml:"-"` // minutes after midnight, as the zone's clocks show them
	Zone     *time.Location `yaml:"-"`
	Readers  bool           `yaml:"-"` // reading personas still work
}

// Until returns the end of the quiet hours that now is in, if it is in any.
func (q Quiet) Until(now time.Time) (end time.Time, quiet bool) {
	if q.From == q.To || !q.covers(now) {
		return end, false
	}
	// Stepping is right also when a clock change skips or repeats the end.
	for end = now.Truncate(time.Minute); q.covers(end); {
		end = end.Add(time.Minute)
	}
	return end.In(q.Zone), true
}

func (q Quiet) covers(t time.Time) bool {
	hour, minute, _ := t.In(q.Zone).Clock()
	at := hour*60 + minute
	if q.From < q.To {
		return q.From <= at && at < q.To
	}
	return at >= q.From || at < q.To
}

func (d *Decoder) quiet(q Quiet) Quiet {
	q.Zone, q.Readers = time.Local, d.Choose("quiet.allow", q.Allow, quietAllows()) == "read"
	if q.ZoneName != "" {
		var err error
		q.Zone, err = time.LoadLocation(q.ZoneName)
		if err != nil {
			d.Fail("quiet.zone", fmt.Sprintf("%q is not a time zone on this machine", q.ZoneName), "write it like Europe/Berlin or UTC, and install tzdata if that fails")
		}
	}
	if q.Hours == "" || strings.EqualFold(q.Hours, "off") {
		return Quiet{}
	}
	from, to, _ := strings.Cut(strings.NewReplacer(" ", "", "–", "-").Replace(q.Hours), "-")
	var fromOK, toOK bool
	q.From, fromOK = minuteOfDay(from)
	q.To, toOK = minuteOfDay(to)
	if !fromOK || !toOK {
		d.Fail("quiet.hours", fmt.Sprintf("%q is not a range of times", q.Hours), "write it like 22:00-07:00")
	} else if q.From == q.To {
		d.Fail("quiet.hours", "ends when it starts", "write two different times; `hb pause` stops work all day")
	}
	return q
}

func minuteOfDay(text string) (minute int, ok bool) {
	t, err := time.Parse("15:04", text)
	return t.Hour()*60 + t.Minute(), err == nil || text == "24:00"
}
