package hub

import "strings"

const reactionContents = "THUMBS_UP THUMBS_DOWN LAUGH HOORAY CONFUSED HEART ROCKET EYES"

type reaction struct {
	identity
	content string
	user    *account
}

func (*reaction) typename() string { return "Reaction" }

type reactable interface {
	object
	written() *post
}

// react moves no updatedAt, and returns the same reaction if it is repeated.
func (c *call) react(p *post, content string) (*reaction, error) {
	if err := oneOf("content", content, strings.Fields(reactionContents)...); err != nil {
		return nil, unprocessable("%v", err)
	}
	r := find(p.reactions, func(r *reaction) bool { return r.user == c.by && r.content == content })
	if r == nil {
		r = &reaction{c.identify("REA"), content, c.by}
		p.reactions = append(p.reactions, r)
	}
	return r, nil
}

func (p *post) reactionNames() []string {
	return mapped(p.reactions, func(r *reaction) string { return r.content })
}

func reactionGroups(p reactable, c *call) any {
	return mapped(strings.Fields(reactionContents), func(content string) record {
		given := where(p.written().reactions, func(r *reaction) bool { return r.content == content })
		users := mapped(given, func(r *reaction) *account { return r.user })
		own := find(given, func(r *reaction) bool { return r.user == c.by })
		return record{"ReactionGroup", values{"content": content, "users": users, "viewerHasReacted": own != nil}}
	})
}

func defineReactions(s *schema) {
	define(s, postTypes, fields[reactable]{
		"reactionGroups: ReactionGroup": reactionGroups,
		"reactions(content): ReactionConnection": func(p reactable, c *call) any {
			return where(p.written().reactions, func(r *reaction) bool { return c.args.allows("content", r.content) })
		},
	})
	s.plain("ReactionGroup", "content, viewerHasReacted, users: ReactingUserConnection")
	define(s, "Reaction", fields[*reaction]{
		"id":         func(r *reaction, _ *call) any { return r.id },
		"content":    func(r *reaction, _ *call) any { return r.content },
		"user: User": func(r *reaction, _ *call) any { return r.user },
	})
	s.mutation("addReaction(subjectId content)", "reaction: Reaction, subject: Reactable", func(c *call, in input) (values, error) {
		subject := load[reactable](c, in.text("subjectId"), "Reactable")
		r, err := c.react(subject.written(), in.text("content"))
		return values{"reaction": r, "subject": subject}, err
	})
}
