package hub

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// onPull serves a route whose first star is a pull request's number.
func onPull(serve func(*restCall, *issue) reply) func(*restCall) reply {
	return func(c *restCall) reply {
		number, _ := strconv.Atoi(c.params[0])
		pr := c.in.byNumber[number]
		if pr == nil || pr.pull == nil {
			return restNotFound()
		}
		return serve(c, pr)
	}
}

// showPull answers with a diff or a patch if the request accepts one.
func (c *restCall) showPull(pr *issue) reply {
	if err := c.current(pr); err != nil {
		return restError(err, http.StatusInternalServerError)
	}
	p := pr.pull
	switch accept := c.request.Header.Get("Accept"); {
	case strings.HasSuffix(accept, ".diff"):
		return c.gitReply("diff", p.ownChanges())
	case strings.HasSuffix(accept, ".patch"):
		return c.gitReply("format-patch", "--stdout", "--no-signature", p.ownCommits())
	}
	state := "closed"
	if pr.open() {
		state = "open"
	}
	return jsonReply(http.StatusOK, values{
		"number": pr.number, "node_id": pr.id, "html_url": pr.url, "title": pr.title, "body": pr.body, "user": pr.author.rest(),
		"state": state, "draft": p.draft, "merged": pr.state == "MERGED", "merge_commit_sha": orNull(p.mergeOid),
		"head": values{"ref": p.head, "sha": p.headOid}, "base": values{"ref": p.base, "sha": p.baseOid},
	})
}

func (c *restCall) gitReply(arg ...string) reply {
	out, err := output(c.in.command(arg...))
	if err != nil {
		return restError(err, http.StatusInternalServerError)
	}
	return textReply(http.StatusOK, string(out))
}

func (c *restCall) mergeRequest() mergeRequest {
	return mergeRequest{
		method: c.body.textOr("merge_method", "merge"), expectedHead: c.body.text("sha"),
		headline: c.body.text("commit_title"), body: c.body.optionalText("commit_message"),
	}
}

func (c *restCall) mergeNow(pr *issue) reply {
	m := c.mergeRequest()
	m.bypass = true
	if err := checkMethods(m.method); err != nil {
		return messageReply(http.StatusUnprocessableEntity, err.Error())
	}
	switch err := c.merge(pr, m); {
	case errors.Is(err, errHeadMoved):
		return restError(err, http.StatusConflict)
	case err != nil:
		return restError(err, http.StatusMethodNotAllowed)
	}
	return jsonReply(http.StatusOK, values{"sha": pr.pull.mergeOid, "merged": true, "message": "Pull Request successfully merged"})
}
