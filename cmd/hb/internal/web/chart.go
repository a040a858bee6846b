package web

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"hb/heartbeat/status"
	"hb/internal/job"
)

// chart is stacked bars, one for each day. Positions are percentages, so it fits any width and its text keeps its size.
type chart struct {
	ID, Title, Summary string
	Series             []series
	Ticks              []tick
	Columns            []column
	Width              float64 // of a bar
	Unknown            bool    // some column has sessions of unknown cost
}

type series struct {
	Name, Class string
	on          func(status.Day) float64
}

type tick struct {
	Y     float64
	Label string
}

type column struct {
	X, Middle, Top float64
	Label          string // "" for most, or they would collide
	Unknown        string // what the mark above it means
	Bars           []bar
}

type bar struct {
	Y, Height    float64
	Class, Title string
}

// mostPersonas is how many get a colour of their own.
const mostPersonas = 5

func spendChart(a status.Account) chart {
	c := chart{ID: "spend", Title: "Spend by day and persona", Summary: "In all: " + cost(a.Total.Tally)}
	paid := slices.DeleteFunc(slices.Clone(a.Personas), func(p status.Share) bool { return p.USD <= 0 })
	own, rest := paid[:min(len(paid), mostPersonas)], paid[min(len(paid), mostPersonas):]
	of := func(personas ...status.Share) func(status.Day) float64 {
		return func(d status.Day) (usd float64) {
			for _, p := range personas {
				usd += d.Personas[p.Persona].USD
			}
			return usd
		}
	}
	for i, p := range own {
		c.Series = append(c.Series, series{p.Persona, "s" + strconv.Itoa(i), of(p)})
	}
	if len(rest) > 0 {
		c.Series = append(c.Series, series{"others", "grey", of(rest...)})
	}
	c.draw(a.Days, "$", func(d status.Day, usd float64) string { return job.Cost(usd, d.Estimated) })
	for i, d := range a.Days {
		if d.Unknown > 0 {
			c.Unknown, c.Columns[i].Unknown = true, fmt.Sprintf("%s: %s of unknown cost", dayName(d.Date), job.Plural(d.Unknown, "session"))
		}
	}
	return c
}

func outcomeChart(a status.Account) chart {
	c := chart{ID: "outcomes", Title: "Outcomes by day", Summary: "In all: " + job.Plural(a.Total.Jobs, "job")}
	for _, s := range []series{{Name: "done", Class: "green"}, {Name: "under way", Class: "blue"}, {Name: "asked or stopped", Class: "yellow"}, {Name: "failed", Class: "red"}, {Name: "other", Class: "grey"}} {
		s.on = func(d status.Day) (jobs float64) {
			for outcome, n := range d.Outcomes {
				if outcomeTone(outcome) == s.Class {
					jobs += float64(n)
				}
			}
			return jobs
		}
		if s.on(status.Day{Share: a.Total}) > 0 {
			c.Series = append(c.Series, s)
		}
	}
	c.draw(a.Days, "", func(_ status.Day, jobs float64) string { return job.Plural(int(jobs), "job") })
	return c
}

func (c *chart) draw(days []status.Day, unit string, say func(status.Day, float64) string) {
	var highest float64
	for _, d := range days {
		var sum float64
		for _, s := range c.Series {
			sum += s.on(d)
		}
		highest = max(highest, sum)
	}
	step := roundStep(highest / 4)
	top := step * max(math.Ceil(highest/step), 1)
	for n := 0.0; n <= top; n += step {
		c.Ticks = append(c.Ticks, tick{100 - 100*n/top, unit + abbreviate(n)})
	}
	slot, every := 100/float64(len(days)), (len(days)+3)/4
	c.Width = 0.7 * slot
	for i, d := range days {
		col, name := column{X: (float64(i) + 0.15) * slot, Middle: (float64(i) + 0.5) * slot, Top: 100}, dayName(d.Date)
		if (len(days)-1-i)%every == 0 {
			col.Label = name
		}
		for _, s := range c.Series {
			if n := s.on(d); n > 0 {
				col.Top -= 100 * n / top
				col.Bars = append(col.Bars, bar{max(col.Top, 0), 100 * n / top, s.Class, name + ", " + s.Name + ": " + say(d, n)})
			}
		}
		c.Columns = append(c.Columns, col)
	}
}

// roundStep is the first of 1, 2, 5, 10, 20 and so on that reaches least.
func roundStep(least float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, step := range []float64{scale, 2 * scale, 5 * scale} {
			if step >= least {
				return step
			}
		}
	}
}

func abbreviate(n float64) string {
	if n >= 1000 {
		return fmt.Sprintf("%.4gk", n/1000)
	}
	return fmt.Sprint(n)
}

func dayName(date string) string {
	day, _ := time.Parse(time.DateOnly, date)
	return day.Format("Jan 2")
}
