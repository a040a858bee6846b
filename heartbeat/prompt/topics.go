package prompt

import (
	"fmt"
	"slices"

	"hb/internal/job"
)

// family adds a sub-issue's surroundings: what was said on its parent, and how far its siblings are.
func (p *pile) family() {
	family := p.facts.Family
	if family == nil || family.Parent.Unreadable {
		p.leftOut.Family = p.facts.Issue.Parent != nil
		return
	}
	p.section = "The parent's discussion, as background only"
	p.discussion(family.Parent)

	p.section = "The parent's other sub-issues, which are not your job"
	for _, s := range family.Siblings {
		if s.Unreadable {
			p.add(entry{heading: "A sibling that cannot be shown here", rank: distant})
			continue
		}
		p.topic("Sibling", s, distant)
		if !s.Open {
			p.delivery(s)
		}
	}
}

// delivery adds what a closed issue came to: its merged pull requests, or else hb's last report.
func (p *pile) delivery(t job.Topic) {
	for _, pull := range t.Pulls {
		p.topic(fmt.Sprintf("%s was delivered by pull request", t.Ref), pull, distant)
	}
	if len(t.Pulls) > 0 {
		return
	}
	if report, found := lastReport(t.Posts); found {
		p.add(entry{heading: "hb's last report on " + t.String(), text: prose(report), rank: distant, limit: maxRelated})
	}
}

func lastReport(posts []job.Post) (job.Post, bool) {
	for _, post := range slices.Backward(posts) {
		if post.Trusted && post.Key != "" && !post.IsTalk() {
			return post, true
		}
	}
	return job.Post{}, false
}

// topic adds the title and description of another issue or pull request.
func (p *pile) topic(kind string, t job.Topic, r rank) {
	e := entry{heading: fmt.Sprintf("%s %s (%s)", kind, t.Ref, status(t.Open, t.Merged)), rank: r, limit: maxRelated}
	trusted := t.Title.Trusted && t.Body.Trusted
	if !trusted && !p.open {
		e.notes = []string{outsidersText}
		p.add(e)
		return
	}
	if !trusted {
		e.heading += ", by an outsider"
	}
	e.text = literal(t.Title.Text) + "\n\n" + prose(t.Body)
	e.notes = imageNotes(p.facts, t.Body)
	p.add(e)
}

// discussion adds the comments on another issue or pull request. None of them is new to this job.
func (p *pile) discussion(t job.Topic) {
	if t.Unread > 0 {
		p.add(entry{heading: fmt.Sprintf("On %s: %s that hb did not read", t.Ref, job.Plural(t.Unread, "earlier comment")), rank: mentioned})
	}
	for _, post := range t.Posts {
		if p.leavesOut(post) {
			continue
		}
		who := post.Author
		switch {
		case post.Key != "":
			who = "hb"
		case !post.Trusted:
			who += ", an outsider"
		}
		heading := fmt.Sprintf("On %s: comment by %s%s", t.Ref, who, when(post))
		p.add(entry{heading: heading, text: prose(post), notes: imageNotes(p.facts, post), rank: distant, at: post.At, limit: maxRelated})
	}
}
