package flow

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hb/internal/job"
)

// This file tells which posts are meant for hb, and puts its answers where the questions were asked.

// isAside reports whether a post is no reply for the board's job: it is acted on in another way, or meant for someone else.
func isAside(f Facts, p job.Post) bool {
	_, _, forLowerPart := ownerOf(f, p)
	return forLowerPart || isHandledElsewhere(f, p)
}

func isHandledElsewhere(f Facts, p job.Post) bool {
	c := CommandIn(p, f.Config.Summons)
	return c.IsStop() || c.IsLeave() || c.IsMerge() || c.IsSummons() || f.Record.Call(p.ID).Post != "" || isForSomeoneElse(f, p)
}

var openingMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*@([\w-]+(/[\w-]+)?)`) })

// isForSomeoneElse reports whether a post opens by mentioning anyone but hb, and holds no command.
func isForSomeoneElse(f Facts, p job.Post) bool {
	mention := openingMention().FindStringSubmatch(p.Text)
	if mention == nil || p.TrustedBot || CommandIn(p, f.Config.Summons).Name != "" {
		return false
	}
	return !job.SameName(mention[1], strings.TrimSuffix(f.Issue.Home.Viewer, "[bot]"))
}

// newReplies are the trusted comments on the issue that no session has seen.
func newReplies(f Facts) []job.Post {
	return slices.DeleteFunc(f.Record.Heard.Unheard(f.Issue.Posts), func(p job.Post) bool { return isAside(f, p) })
}

// newFeedback is the same on the pull request. While a question waits for a person, bots do not count.
func newFeedback(f Facts) []job.Post {
	posts := f.Record.Reviewed.Unheard(f.Issue.Pull.Feedback(func(p job.Post) bool { return isAside(f, p) }))
	return slices.DeleteFunc(posts, func(p job.Post) bool { return p.TrustedBot && f.Record.Phase == job.PhaseAsking })
}

// Interrupts returns the cursors past what people have written during a session, or nil if there is nothing that it should hear.
func Interrupts(f Facts, run job.Run) *job.Heard {
	if run.Heard != nil {
		f.Record.Heard, f.Record.Reviewed = run.Heard.Issue, run.Heard.Pull
	}
	_, stopped := lastStop(f)
	listens := run.Job.Kind.MovesCard() && run.Job.Reason != job.Reviewing && !isOverruled(f, run) && !stopped && !isLeft(f)
	if !listens || !slices.ContainsFunc(slices.Concat(newReplies(f), newFeedback(f)), job.Post.ByPerson) {
		return nil
	}
	rec := hearPosts(f.Record, f.Issue)
	return &job.Heard{Issue: rec.Heard, Pull: rec.Reviewed}
}

// WithThreads returns a session's choices with the review threads that it may and should reply in.
func WithThreads(c job.Choices, f Facts) job.Choices {
	c.Threads = nil
	for _, t := range f.Issue.Pull.Unresolved() {
		if t.IsHeard() {
			c.Threads = append(c.Threads, t.ID)
		}
	}
	for _, p := range newFeedback(f) {
		if p.ByPerson() && slices.Contains(c.Threads, p.Thread) && !slices.Contains(c.Awaiting, p.Thread) {
			c.Awaiting = append(slices.Clip(c.Awaiting), p.Thread)
		}
	}
	return c
}

// reply posts the result's replies. hb resolves a bot's thread once it is dealt with. People resolve their own.
func (s *step) reply() {
	result, pull := s.run.Result(), s.facts.Issue.Pull
	if result == nil || pull == nil || !s.run.Job.NeedsSession() {
		return
	}
	const mostUnanswered = 5 // more would only be noise
	unanswered := 0
	for _, t := range pull.Threads {
		var texts []string
		fixed := false
		for _, r := range result.Replies {
			if r.Thread == t.ID {
				texts, fixed = append(texts, r.Text), r.Fixed
			}
		}
		text := s.facts.Secrets.Outgoing(strings.Join(texts, "\n\n"), 8000)
		switch {
		case text == "" && result.Outcome == job.Done && slices.Contains(s.run.Job.Choices.Awaiting, t.ID) && unanswered < mostUnanswered:
			unanswered++
			text = "The agent gave no answer of its own here. Its report is below."
		case text == "":
			continue
		case fixed && s.run.Work.Refused != "":
			text += "\n\n**That change is not on the branch.** The report on the issue says why."
		}
		s.onPull = append(s.onPull, job.Effect{Comment: &job.CommentEffect{Key: s.run.ID + "/reply/" + t.ID, Subject: pull.ID, Thread: t.ID, Text: text}})
		if fixed && s.run.Work.Refused == "" && t.Posts[0].TrustedBot && !slices.ContainsFunc(t.Posts, job.Post.ByPerson) {
			s.onPull = append(s.onPull, job.Effect{Resolve: t.ID})
		}
	}
}

// reportSubject is the pull request for the answer to what was said there, and otherwise "" for the issue.
func (s *step) reportSubject() string {
	reason, pull := s.run.Job.Reason, s.facts.Issue.Pull
	aboutMerging := slices.Contains([]job.Chore{job.Agree, job.Land, job.Update}, s.run.Job.Chore) && s.outcome != job.Blocked
	if pull != nil && (aboutMerging || s.pull && (reason == job.Feedback || reason == job.Mend)) {
		return pull.ID
	}
	return ""
}

// lastStop finds the last thing that a person has said to hb, and no session has heard, if that is `/hb stop`.
func lastStop(f Facts) (stop job.Post, said bool) {
	posts := slices.Concat(f.Record.Heard.Unheard(f.Issue.Posts), f.Record.Reviewed.Unheard(f.Issue.Pull.Feedback(nil)))
	posts = slices.DeleteFunc(posts, func(p job.Post) bool { return p.TrustedBot || isForSomeoneElse(f, p) })
	if len(posts) == 0 {
		return stop, false
	}
	slices.SortStableFunc(posts, job.Post.Compare)
	last := posts[len(posts)-1]
	return last, CommandIn(last, f.Config.Summons).IsStop()
}
