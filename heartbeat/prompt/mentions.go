package prompt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hb/internal/job"
)

const mostMentions = 10

// reference matches an issue's address, owner/repo#12, #12 and GH-12.
var reference = sync.OnceValue(func() *regexp.Regexp {
	const repo = `(?P<repo>[\w-]{1,39}/[\w.-]{1,100})`
	return regexp.MustCompile(`(?:https?://(?:www\.)?(?P<host>[^\s/]+)/` + repo + `/(?:issues|pull)/` +
		`|(?:^|[^\w/&#.=-])(?:` + repo + `#|#|GH-))(?P<number>[1-9]\d{0,8})\b`)
})

// references lists the issues and pull requests on home's host that a post points to.
func references(post job.Post, home job.Repo) []job.Ref {
	var refs []job.Ref
	for _, m := range findLinks(reference(), post) {
		host, repo, number := m[1], m[2]+m[3], m[4]
		if host != "" && !strings.EqualFold(host, home.Host) {
			continue
		}
		ref := job.Ref{Repo: home}
		if repo != "" {
			ref.Repo = job.ParseRepo(home.Host, repo)
		}
		ref.Number, _ = strconv.Atoi(number) // the pattern lets only a number through
		refs = append(refs, ref)
	}
	return refs
}

// mentionedIn lists what posts point to, but for what the prompt shows anyway.
func mentionedIn(posts []job.Post, f Facts) []job.Ref {
	is, home := f.Issue, f.Job.Ref.Repo
	known := map[string]bool{f.Job.Ref.Key(): true}
	if is.Pull != nil {
		known[job.Ref{Repo: home, Number: is.Pull.Number}.Key()] = true
	}
	if is.Parent != nil {
		known[is.Parent.Key()] = true
	}
	for _, l := range slices.Concat(is.SubIssues, is.BlockedBy) {
		known[l.Key()] = true
	}
	var refs []job.Ref
	for _, post := range posts {
		for _, ref := range references(post, home) {
			if !known[ref.Key()] {
				known[ref.Key()] = true
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// mentions adds the issues and pull requests that the pile's posts point to.
func (p *pile) mentions() {
	p.section = "Mentioned above, as background only"
	fresh := map[string]bool{}
	for _, ref := range mentionedIn(p.fresh, p.facts) {
		fresh[ref.Key()] = true
	}
	topics := p.facts.Linked.Mentions
	for _, ref := range mentionedIn(p.mentioners(), p.facts) {
		i := slices.IndexFunc(topics, func(t job.Topic) bool { return t.Key() == ref.Key() })
		first := len(p.entries)
		switch {
		case i < 0:
			p.leftOut.Mentions++
		case topics[i].Unreadable:
			p.add(entry{heading: ref.String() + ", which does not exist or cannot be shown here", rank: mentioned})
		default:
			p.topic(kindOf(topics[i]), topics[i], mentioned)
			p.discussion(topics[i])
		}
		for i := first; i < len(p.entries); i++ {
			p.entries[i].fresh = fresh[ref.Key()]
		}
	}
}

func kindOf(t job.Topic) string {
	if t.IsPull {
		return "Pull request"
	}
	return "Issue"
}
