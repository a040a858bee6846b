package prompt

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A rank says what gives way when there is no room: the last ones first.
type rank int

const (
	unheard rank = iota
	latest       // hb's last report, which holds the question, the plan or the next steps
	unresolved
	failure
	changed
	related
	older
)

// An entry is one quotation under a heading of hb's.
type entry struct {
	section, heading, text string

	rank  rank
	at    time.Time
	limit int
}

func (e entry) format(limit int) string {
	if strings.TrimSpace(e.text) == "" {
		return "### " + e.heading
	}
	return "### " + e.heading + "\n\n" + quote(e.text, min(e.limit, limit))
}

// background is the part of a pile that goes into the prompt.
type background struct {
	Sections                               []section
	Unread, Untrusted, Dropped, DroppedNew int
}

type section struct {
	Title string
	Parts []string
}

// fit keeps the entries that matter most, and the newest of each rank, within room bytes.
func (p *pile) fit(room int) background {
	room -= 500 // for the sections' titles and the note on what is left out
	order := make([]int, len(p.entries))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := p.entries[i], p.entries[j]
		return cmp.Or(cmp.Compare(a.rank, b.rank), b.at.Compare(a.at), j-i)
	})
	limit := p.share(room)
	kept := make([]string, len(p.entries))
	for _, i := range order {
		part := p.entries[i].format(limit)
		room -= len(part) + len("\n\n")
		if room < 0 {
			break
		}
		kept[i] = part
	}

	b := background{Unread: p.unread, Untrusted: p.untrusted}
	for i, e := range p.entries {
		if kept[i] == "" {
			b.Dropped++
			if e.rank == unheard {
				b.DroppedNew++
			}
			continue
		}
		if len(b.Sections) == 0 || b.Sections[len(b.Sections)-1].Title != e.section {
			b.Sections = append(b.Sections, section{Title: e.section})
		}
		last := &b.Sections[len(b.Sections)-1]
		last.Parts = append(last.Parts, kept[i])
	}
	return b
}

// share is the length to which entries are cut so that all that call for
// action fit, with some room to spare for the rest.
func (p *pile) share(room int) int {
	limit := maxPost
	for ; limit > minPost; limit = limit * 3 / 4 {
		size := 0
		for _, e := range p.entries {
			if e.rank < older {
				size += len(e.heading) + min(len(e.text), e.limit, limit) + 120
			}
		}
		if size <= room*3/4 {
			break
		}
	}
	return limit
}
