package hub

import "slices"

// requestReviews replaces the requests, or with union adds to them. A reviewer's next review ends the request.
func (c *call) requestReviews(pr *issue, reviewers []*account, union bool) error {
	if err := c.need(pr.repo, triage, "RequestReviews"); err != nil {
		return err
	}
	var requested []*account
	if union {
		requested = slices.Clone(pr.pull.requested)
	}
	for _, a := range reviewers {
		switch {
		case a == pr.author:
			return unprocessable("Review cannot be requested from pull request author.")
		case !pr.repo.hasCollaborator(a):
			return unprocessable("Reviews may only be requested from collaborators. One or more of the users or teams you specified is not a collaborator of the %s repository.", pr.repo.nameWithOwner)
		case !slices.Contains(requested, a):
			requested = append(requested, a)
		}
	}
	pr.pull.requested, pr.updatedAt = requested, c.now()
	return nil
}

// accountsNamed makes none, unlike account.
func (h *Hub) accountsNamed(logins []string) ([]*account, error) {
	var found []*account
	for _, login := range logins {
		a := h.knownAccount(login)
		if a == nil {
			return nil, notFound("a User with the login of '%s'.", login)
		}
		found = append(found, a)
	}
	return found, nil
}

func defineReviewRequests(s *schema) {
	define(s, "PullRequest", fields[*issue]{
		"reviewRequests: ReviewRequestConnection": func(pr *issue, _ *call) any {
			return mapped(pr.pull.requested, func(a *account) record { return record{"ReviewRequest", values{"requestedReviewer": a}} })
		},
	})
	s.plain("ReviewRequest", "requestedReviewer: RequestedReviewer")

	// There are no teams, and no bots that review.
	const payload = "pullRequest: PullRequest"
	s.mutation("requestReviews(pullRequestId userIds teamIds botIds union)", payload, func(c *call, in input) (values, error) {
		if others := slices.Concat(in.texts("teamIds"), in.texts("botIds")); len(others) > 0 {
			return nil, unknownID(others[0])
		}
		return values{"pullRequest": in.pull()}, c.requestReviews(in.pull(), loadAll[*account](in, "userIds", "User"), in.flag("union"))
	})
	s.mutation("requestReviewsByLogin(pullRequestId userLogins teamSlugs botLogins union)", payload, func(c *call, in input) (values, error) {
		reviewers, err := c.accountsNamed(slices.Concat(in.texts("userLogins"), in.texts("teamSlugs"), in.texts("botLogins")))
		if err != nil {
			return nil, err
		}
		return values{"pullRequest": in.pull()}, c.requestReviews(in.pull(), reviewers, in.flag("union"))
	})
}
