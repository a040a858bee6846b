package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// topic is what is read of an issue or a pull request that is only background.
type topic struct {
	linked
	Renames nodes[struct {
		Renamed event `graphql:"... on RenamedTitleEvent"`
	}] `graphql:"timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT])"`
}

// discussed is a topic with the end of its discussion.
type discussed struct {
	topic
	Comments lastPage[comment] `graphql:"comments(last: 10)"`
}

// Audience is who may get to see what a job reads.
type Audience struct {
	Repo job.Repo // the job's
	// Outsider means that an outsider has written the request, and so chose what is read.
	Outsider bool
}

// A topicReader reads topics for one job, and keeps out those that are too private for it.
type topicReader struct {
	client   *Client
	audience Audience

	viewer string
	home   struct {
		IsPrivate        bool
		ViewerPermission string
	}
}

func (c *Client) topicReader(audience Audience) *topicReader {
	return &topicReader{client: c.For(audience.Repo.Owner), audience: audience}
}

// query asks for fields, of which any may be absent or closed to the token.
func (r *topicReader) query(ctx context.Context, fields []field, v vars) error {
	v["owner"], v["name"] = githubv4.String(r.audience.Repo.Owner), githubv4.String(r.audience.Repo.Name)
	err := r.client.queryFields(ctx, append(fields,
		field{expr: "viewer", fields: []field{{expr: "login", into: &r.viewer}}},
		field{expr: "home: repository(owner: $owner, name: $name)", into: &r.home},
	), v)
	if r.viewer == "" {
		return err
	}
	return unlessRefused(err)
}

// mayShow lets another private repository's text only into a private one of the same owner.
func (r *topicReader) mayShow(t topic) bool {
	here, there := r.audience.Repo, r.client.ref(t.Repository.repoName, t.Number).Repo
	switch {
	case t.ID == "":
		return false
	case !t.Repository.IsPrivate || there.Key() == here.Key():
		return true
	}
	return r.home.IsPrivate && job.SameName(there.Owner, here.Owner) && !r.audience.Outsider
}

func (r *topicReader) convert(t topic, comments lastPage[comment]) job.Topic {
	title := job.Post{Author: t.Author.login(), Text: t.Title}
	for _, n := range t.Renames.Nodes {
		title.Editor, title.Edited = n.Renamed.Actor.login(), n.Renamed.CreatedAt
	}
	return job.Topic{
		Ref: r.client.ref(t.Repository.repoName, t.Number), Open: !t.Closed, Title: title, Body: t.post(t.ID),
		Posts: convert(comments.Nodes, comment.convert), Unread: max(0, comments.TotalCount-len(comments.Nodes)),
	}
}

// vet goes by write access to the job's repository, wherever the text is.
func (r *topicReader) vet(ctx context.Context, posts []*job.Post) error {
	return r.client.vet(ctx, r.audience.Repo, access{r.viewer, r.home.ViewerPermission}, posts, nil)
}

func postsIn(topics []job.Topic) []*job.Post {
	var posts []*job.Post
	for i := range topics {
		t := &topics[i]
		posts = append(posts, &t.Title, &t.Body)
		posts = append(posts, pointers(t.Posts)...)
		posts = append(posts, postsIn(t.Pulls)...)
	}
	return posts
}

// Mentions reads issues and pull requests in one request. It returns a topic for each ref, in order.
func (c *Client) Mentions(ctx context.Context, audience Audience, refs []job.Ref) ([]job.Topic, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	found := make([]struct {
		Typename string    `graphql:"__typename"`
		Issue    discussed `graphql:"... on Issue"`
		Pull     struct {
			discussed
			Merged bool
		} `graphql:"... on PullRequest"`
	}, len(refs))
	var fields []field
	for i, ref := range refs {
		fields = append(fields, field{
			expr:   fmt.Sprintf("mention%d: repository(owner: %q, name: %q)", i, ref.Repo.Owner, ref.Repo.Name),
			fields: []field{{expr: fmt.Sprintf("issueOrPullRequest(number: %d)", ref.Number), into: &found[i]}},
		})
	}
	r := c.topicReader(audience)
	if err := r.query(ctx, fields, vars{}); err != nil {
		return nil, err
	}
	topics := make([]job.Topic, len(refs))
	for i, f := range found {
		read, isPull := f.Issue, f.Typename == "PullRequest"
		if isPull {
			read = f.Pull.discussed
		}
		if !r.mayShow(read.topic) {
			topics[i] = job.Topic{Ref: refs[i], Unreadable: true}
			continue
		}
		topics[i] = r.convert(read.topic, read.Comments)
		topics[i].Ref, topics[i].IsPull, topics[i].Merged = refs[i], isPull, f.Pull.Merged
	}
	if err := r.vet(ctx, postsIn(topics)); err != nil {
		return nil, err
	}
	return topics, nil
}

type sibling struct {
	discussed
	Pulls nodes[struct {
		topic
		Merged bool
	}] `graphql:"closedByPullRequestsReferences(last: 3, includeClosedPrs: true)"`
}

// Family reads an issue's parent and the parent's other sub-issues, in one request.
func (c *Client) Family(ctx context.Context, audience Audience, is job.Issue) (*job.Family, error) {
	if is.Parent == nil {
		return nil, nil
	}
	var node struct {
		Parent struct {
			topic
			Comments  lastPage[comment] `graphql:"comments(last: 100)"`
			SubIssues nodes[sibling]    `graphql:"subIssues(first: 100)"`
		} `graphql:"... on Issue"`
	}
	r := c.topicReader(audience)
	if err := r.query(ctx, []field{{expr: "node(id: $id)", into: &node}}, vars{"id": githubv4.ID(is.Parent.ID)}); err != nil {
		return nil, err
	}
	parent := node.Parent
	if !r.mayShow(parent.topic) {
		return &job.Family{Parent: job.Topic{Ref: is.Parent.Ref, Unreadable: true}}, nil
	}
	topics := []job.Topic{r.convert(parent.topic, parent.Comments)}
	for _, s := range parent.SubIssues.Nodes {
		if s.ID != is.ID {
			topics = append(topics, r.sibling(s))
		}
	}
	if err := r.vet(ctx, postsIn(topics)); err != nil {
		return nil, err
	}
	return &job.Family{Parent: topics[0], Siblings: topics[1:]}, nil
}

func (r *topicReader) sibling(s sibling) job.Topic {
	if !r.mayShow(s.topic) {
		return job.Topic{Unreadable: true}
	}
	t := r.convert(s.topic, s.Comments)
	// Only hb's reports are wanted, so nobody else's access need be asked for.
	t.Posts = slices.DeleteFunc(t.Posts, func(p job.Post) bool {
		key, _ := job.Unmark(p.Text)
		return key == ""
	})
	for _, p := range s.Pulls.Nodes {
		if p.Merged && r.mayShow(p.topic) {
			pull := r.convert(p.topic, lastPage[comment]{})
			pull.IsPull, pull.Merged = true, true
			t.Pulls = append(t.Pulls, pull)
		}
	}
	return t
}
