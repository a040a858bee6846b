package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"hb/internal/config"
)

// calendar is a schedule spelled out, because schedulers read shorthands such
// as 5/15, or */2 for a day, differently. A nil field means every value.
type calendar struct {
	minutes, hours, months []int
	days, weekdays         []int  // with both set, either is enough
	zone                   string // empty for the machine's
}

func unfit(spec string, kind Kind, why, remedy string) error {
	return &config.Error{Problem: fmt.Sprintf("%s cannot keep the schedule %q: %s", kind, spec, why), Remedy: remedy + ", or use `hb serve`"}
}

func calendarFor(kind Kind, spec string) (c calendar, err error) {
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		return c, err
	}
	s, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return c, unfit(spec, kind, "it names no times", `write five cron fields, such as "*/15 * * * *"`)
	}
	c = calendar{minutes: chosen(s.Minute, 0, 59), hours: chosen(s.Hour, 0, 23), months: chosen(s.Month, 1, 12), days: chosen(s.Dom, 1, 31), weekdays: chosen(s.Dow, 0, 6)}
	const star = 1 << 63 // the parser's mark on a field written as *
	if (s.Dom|s.Dow)&star == 0 && (c.days == nil || c.weekdays == nil) {
		c.days, c.weekdays = nil, nil
	}
	if s.Location != time.Local {
		c.zone = s.Location.String()
		if kind != Systemd {
			return c, unfit(spec, kind, "it goes by the machine's time zone", "leave the zone out")
		}
	}
	return c, nil
}

func chosen(bits uint64, low, high int) (values []int) {
	for v := low; v <= high; v++ {
		if bits&(1<<v) != 0 {
			values = append(values, v)
		}
	}
	if len(values) > high-low {
		return nil
	}
	return values
}

// includes reports whether a beat is due at that time, on a day that has any.
func (c calendar) includes(hour, minute int) bool {
	return (c.hours == nil || slices.Contains(c.hours, hour)) && (c.minutes == nil || slices.Contains(c.minutes, minute))
}

// split returns calendars that each have days or weekdays, but not both.
func (c calendar) split() []calendar {
	if c.days == nil || c.weekdays == nil {
		return []calendar{c}
	}
	byDay, byWeekday := c, c
	byDay.weekdays, byWeekday.days = nil, nil
	return []calendar{byDay, byWeekday}
}

// spell writes a field as 1,3-5, with through between the ends of a run.
func spell(values []int, through string) string {
	if values == nil {
		return "*"
	}
	var parts []string
	for i := 0; i < len(values); i++ {
		first, part := i, strconv.Itoa(values[i])
		for i+1 < len(values) && values[i+1] == values[i]+1 {
			i++
		}
		if i > first {
			part += through + strconv.Itoa(values[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
