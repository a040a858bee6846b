package talk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/retry"
	"hb/internal/state"
)

// reading asks for the issue with all comments since then. The token's own account is
// trusted even without write access, or its tags would not be recognised.
func (c Conversation) reading(since time.Time) github.Reading {
	return github.Reading{Ref: c.Ref, Since: job.Later(since, time.Unix(1, 0)), TrustSelf: true}
}

func secrets(gh *github.Client) *redact.Redactor {
	return redact.Following(gh.Secrets, redact.SecretsIn(os.Environ())...)
}

// Create opens the issue of a new conversation.
func Create(ctx context.Context, gh *github.Client, repo job.Repo, title, body string) (job.Ref, error) {
	title = job.OneLine(title)
	if title == "" || len([]rune(title)) > 256 {
		return job.Ref{}, mistake("--title takes 1 to 256 characters")
	}
	if err := (Message{Text: cmp.Or(strings.TrimSpace(body), "-")}).check(); err != nil {
		return job.Ref{}, err
	}
	id, err := gh.RepoID(ctx, repo)
	if github.Is(err, github.NotFound) {
		return job.Ref{}, mistake("GitHub shows this token no repository %s; check its name", repo)
	} else if err != nil {
		return job.Ref{}, err
	}
	out := secrets(gh).Outgoing
	_, number, err := gh.CreateIssue(ctx, github.NewIssue{Repo: id, Title: out(title, 1024), Body: job.Mark(job.TalkKey+"topic", out(body, 4*longest))})
	if github.Is(err, github.Unanswered) {
		err = fmt.Errorf("%w\nThe issue may have been created; look at %s/issues before you try again", err, gh.URL(repo))
	}
	return job.Ref{Repo: repo, Number: number}, err
}

// Sync brings in the issue and its new comments, and creates the conversation if need be.
func (c Conversation) Sync(ctx context.Context, gh *github.Client) error {
	const slack = time.Minute // GitHub can show a comment after a later one
	before, err := c.header()
	if err != nil && !errors.As(err, new(Mistake)) {
		return err
	}
	since := before.Read.Add(-slack)
	is, err := gh.Issue(ctx, c.reading(since))
	if github.Is(err, github.NotFound) {
		return mistake("GitHub shows this token no issue %s; check the number, which must not be a pull request's", c.Ref)
	} else if err != nil {
		return err
	}

	unlock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	old, _ := c.header() // zero for a new one
	h := header{
		Version: Version, Origin: cmp.Or(old.Origin, newOrigin()), Read: old.Read, Outsiders: slices.Clip(old.Outsiders),
		Topic: Topic{Title: is.Title, URL: is.URL, Author: is.Body.Author, Body: redact.Visible(is.Body.Text), Trusted: is.Body.Trusted},
	}
	var news []Message
	for _, p := range is.Posts {
		if p.At.Before(since) {
			continue
		}
		if m, ok := heard(p, h.Origin); ok {
			news = append(news, m)
		} else if !p.Trusted && !slices.Contains(h.Outsiders, p.ID) {
			h.Outsiders = append(h.Outsiders, p.ID)
		}
		h.Read = job.Later(h.Read, p.At)
	}
	if err := c.addNew(news); err != nil {
		return err
	}
	if h.Version == old.Version && h.Topic == old.Topic && h.Read.Equal(old.Read) && len(h.Outsiders) == len(old.Outsiders) {
		return nil
	}
	return state.Save(c.path("talk.json"), h)
}

// addNew stores those of the comments that are not stored yet.
func (c Conversation) addNew(news []Message) error {
	for m, err := range c.messages().Backward() {
		if err != nil || len(news) == 0 {
			return err
		}
		news = slices.DeleteFunc(news, func(n Message) bool { return n.Comment == m.Comment })
	}
	if len(news) == 0 {
		return nil
	}
	return c.add(news)
}

// Listen syncs until ctx ends, less often as the silence grows. It calls warn for the first failure.
func (c Conversation) Listen(ctx context.Context, gh *github.Client, warn func(error)) {
	warned := false
	for n := 1; ; n++ {
		if err := c.Sync(ctx, gh); err != nil && ctx.Err() == nil && !warned {
			warned = true
			warn(err)
		}
		if !retry.Sleep(ctx, min(time.Duration(n)*time.Second, 30*time.Second)) {
			return
		}
	}
}
