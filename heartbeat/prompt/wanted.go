package prompt

import (
	"regexp"
	"slices"

	"hb/internal/job"
	"hb/internal/redact"
)

// Linked is what has been fetched of all that Wanted lists.
type Linked struct {
	Images   []job.Image
	NoImages bool // the harness takes none, so none were fetched
	Mentions []job.Topic
}

// Wanted lists the images and the issues that the job's text points to. Text
// that is left out of the prompt points to nothing.
func Wanted(f Facts) (images []job.Image, mentions []job.Ref) {
	f.Resumed = false
	p := gather(f)
	posts := slices.Concat(asked(f), p.newestFirst())
	if parent := f.Issue.Parent; parent != nil && parent.Body.Trusted && parent.Repo.Key() == f.Job.Ref.Repo.Key() {
		posts = append(posts, parent.Body)
	}
	mentions = mentionedIn(p.mentioners(), f)
	return wantedImages(posts), mentions[:min(len(mentions), mostMentions)]
}

// findLinks returns the matches in the parts of a post where GitHub makes links: those that are visible and no code.
func findLinks(pattern *regexp.Regexp, post job.Post) [][]string {
	if !pattern.MatchString(post.Text) { // most posts have none, and need not be parsed
		return nil
	}
	return pattern.FindAllStringSubmatch(redact.OutsideCode(prose(post)), -1)
}

// asked are the posts that set the job.
func asked(f Facts) []job.Post {
	posts := []job.Post{f.Issue.Body}
	if s := f.Job.Summons; s != nil {
		posts = slices.Insert(posts, 0, summonsPost(*s))
	}
	return posts
}

func summonsPost(s job.Summons) job.Post { return job.Post{ID: s.Post, Text: s.Text, Trusted: true} }

func (p *pile) newestFirst() []job.Post {
	posts := slices.Clone(p.heard)
	slices.SortStableFunc(posts, func(a, b job.Post) int { return b.Compare(a) })
	return posts
}

// mentioners are the posts whose mentions are followed. hb's own comments are
// not among them, or an agent could have anything read out to the next session.
func (p *pile) mentioners() []job.Post {
	byPeople := slices.DeleteFunc(p.newestFirst(), func(post job.Post) bool { return post.Key != "" })
	return slices.Concat(asked(p.facts), []job.Post{{Text: p.facts.Issue.Title}}, byPeople)
}
