package hub

import "slices"

func defineVerdicts(s *schema) {
	define(s, "PullRequest", fields[*issue]{
		"latestOpinionatedReviews(writersOnly): PullRequestReviewConnection": func(pr *issue, c *call) any {
			var latest []*review
			for _, rv := range pr.pull.reviews {
				if rv.isVerdict() && (c.args["writersOnly"] != true || pr.repo.levelOf(rv.author) >= write) {
					latest = append(slices.DeleteFunc(latest, func(old *review) bool { return old.author == rv.author }), rv)
				}
			}
			return latest
		},
	})
}
