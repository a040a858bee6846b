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
	mentioned // from here on, an entry only takes room that is left
	older
	distant // the parent's discussion, the siblings, and comments on what is mentioned
)

// An entry is one quotation under a heading of hb's.
type entry struct {
	section, heading, text string

	short string   // if set, it stands in for a text that is too long
	notes []string // hb's own lines, under the quotation

	rank   rank
	at     time.Time
	limit  int
	thread bool // it is a review thread
	fresh  bool // a new comment mentions it
}

// format is the entry with its quotation cut to limit.
func (e entry) format(limit int) string {
	limit = min(e.limit, limit)
	text := e.text
	if len(text) > limit {
		text = cmp.Or(e.short, text)
	}
	return e.around(quote(text, limit))
}

// around puts the heading and the notes around the entry's fenced text.
func (e entry) around(block string) string {
	part := "### " + e.heading
	if strings.TrimSpace(e.text) != "" {
		part += "\n\n" + block
	}
	return withNotes(part, e.notes)
}

// background is the part of a pile that goes into the prompt.
type background struct {
	Sections []section
	LeftOut  leftOut
}

// leftOut counts what the prompt lacks.
type leftOut struct {
	Unread, Untrusted int  // comments
	Mentions          int  // that were not read
	Family            bool // the parent's discussion and the siblings were not read

	// These are in the whole file. The new ones and the threads are among Dropped.
	Cut, Dropped, DroppedNew, DroppedThreads int
}

func (l leftOut) Any() bool { return l != leftOut{} }

type section struct {
	Title string
	Parts []string
}

// fit keeps the entries that matter most, and the newest of each rank, within room bytes.
func (p *pile) fit(room int) background {
	room -= 1500 + len(p.facts.Folder) // for the sections' titles and the note on what is left out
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

	b := background{LeftOut: p.leftOut}
	for i, e := range p.entries {
		if kept[i] == "" {
			b.LeftOut.drop(e)
			continue
		}
		if len(e.text) > min(e.limit, limit) {
			b.LeftOut.Cut++
		}
		if len(b.Sections) == 0 || b.Sections[len(b.Sections)-1].Title != e.section {
			b.Sections = append(b.Sections, section{Title: e.section})
		}
		last := &b.Sections[len(b.Sections)-1]
		last.Parts = append(last.Parts, kept[i])
	}
	return b
}

func (l *leftOut) drop(e entry) {
	l.Dropped++
	switch {
	case e.thread:
		l.DroppedThreads++
	case e.rank == unheard:
		l.DroppedNew++
	}
}

// share is the length to which entries are cut so that all that call for
// action fit, with some room to spare for the rest.
func (p *pile) share(room int) int {
	limit := maxPost
	for ; limit > minPost; limit = limit * 3 / 4 {
		size := 0
		for _, e := range p.entries {
			if e.rank < mentioned {
				size += len(e.heading) + min(len(e.text), e.limit, limit) + 120
			}
		}
		if size <= room*3/4 {
			break
		}
	}
	return limit
}
