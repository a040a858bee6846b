package github

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hb/internal/job"
)

type actor struct {
	Typename string `graphql:"__typename" json:"__typename"`
	Login    string
}

// login keeps an App apart from the user of the same name.
func (a actor) login() string {
	if a.Typename == "Bot" && !job.IsBot(a.Login) {
		return a.Login + "[bot]"
	}
	return a.Login
}

// text is what issues, comments and reviews have in common.
type text struct {
	URL          string
	Body         string
	CreatedAt    time.Time
	LastEditedAt *time.Time
	Author       actor
	Editor       actor
}

type comment struct {
	ID string
	text
}

func (t text) post(id string) job.Post {
	p := job.Post{ID: id, URL: t.URL, Text: t.Body, At: t.CreatedAt, Author: t.Author.login(), Editor: t.Editor.login()}
	if t.LastEditedAt != nil {
		p.Edited = *t.LastEditedAt
	}
	return p
}

func (c comment) convert() job.Post { return c.post(c.ID) }

// access is asked with every read, and settles the token's own account without a request.
type access struct {
	viewer     string
	permission string
}

// vet decides which posts and changes are trusted, and takes the markers off those that are.
func (c *Client) vet(ctx context.Context, repo job.Repo, self access, posts []*job.Post, changes []job.Change) error {
	writes := map[string]*bool{}
	for _, p := range posts {
		writes[p.Author], writes[p.Editor] = new(bool), new(bool)
	}
	for _, change := range changes {
		writes[change.Actor] = new(bool)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for login, answer := range writes {
		group.Go(func() (err error) {
			*answer, err = c.canWrite(ctx, repo, self, login)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range posts {
		// An edit whose editor is gone is nobody's.
		p.Trusted = *writes[p.Author] && (p.Edited.IsZero() || *writes[p.Editor])
		if p.Trusted {
			p.Key, p.Text = job.Unmark(p.Text)
		}
	}
	for i := range changes {
		changes[i].Self = job.SameName(changes[i].Actor, self.viewer)
		changes[i].Trusted = *writes[changes[i].Actor] && !job.IsBot(changes[i].Actor)
	}
	return nil
}

// canWrite asks GitHub, because authorAssociation is no permission. Of all bots
// it trusts only the one that hb runs as.
func (c *Client) canWrite(ctx context.Context, repo job.Repo, self access, login string) (bool, error) {
	switch {
	case login == "":
		return false, nil
	case job.SameName(login, self.viewer):
		return !isReadOnly(self.permission), nil
	case job.IsBot(login):
		return false, nil
	}
	key := repo.Key() + " " + strings.ToLower(login)
	c.mu.Lock()
	known, asked := c.writers[key]
	c.mu.Unlock()
	if asked {
		return known, nil
	}

	var reply struct{ Permission string }
	body, err := c.get(ctx, "/repos/"+repo.String()+"/collaborators/"+url.PathEscape(login)+"/permission")
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	if err != nil && !Is(err, NotFound) {
		return false, err
	}
	writes := reply.Permission == "admin" || reply.Permission == "write"
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers[key] = writes
	return writes, nil
}

func pointers(posts []job.Post) []*job.Post {
	to := make([]*job.Post, len(posts))
	for i := range posts {
		to[i] = &posts[i]
	}
	return to
}
