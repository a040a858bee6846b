package hub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// restCall is one REST request.
type restCall struct {
	*call
	request *http.Request
	body    args
	in      *repo    // for a path under /repos/OWNER/NAME
	params  []string // what the stars of the route's path stand for
}

// route is one REST endpoint. In its path a * is one segment, and a final ** is all the rest.
type route struct {
	method, path string
	write        string // its name for OnWrite; empty if it only reads
	serve        func(*restCall) reply
}

func accountRoutes() []route {
	return []route{
		{"GET", "installation/repositories", "", func(c *restCall) reply { return c.installationRepos(c.request.URL.Query()) }},
		{"GET", "user", "", (*restCall).viewer},
	}
}

// repoRoutes are under /repos/OWNER/NAME.
func repoRoutes() []route {
	return []route{
		{"GET", "collaborators/*/permission", "", (*restCall).permission},
		{"GET", "readme", "", (*restCall).readme},
		{"GET", "rules/branches/**", "", (*restCall).branchRules},
		{"DELETE", "git/refs/heads/**", "delete-ref", (*restCall).deleteHead},
		{"GET", "pulls/*", "", onPull((*restCall).showPull)},
		{"PUT", "pulls/*/merge", "merge", onPull((*restCall).mergeNow)},
		{"PUT", "pulls/*/merge-async", "merge-async", onPull((*restCall).mergeAsync)},
		{"GET", "pulls/*/merge-async/*", "", onPull((*restCall).pollMerge)},
		{"GET", "actions/jobs/*/logs", "", (*restCall).jobLog},
		{"GET", "actions/runs", "", (*restCall).listRuns},
		{"GET", "actions/runs/*/jobs", "", (*restCall).listJobs},
		{"POST", "actions/runs/*/rerun-failed-jobs", "rerun-failed-jobs", (*restCall).rerunFailedJobs},
	}
}

func (rt route) match(method string, segments []string) (params []string, ok bool) {
	pattern := strings.Split(rt.path, "/")
	if method != rt.method || len(segments) < len(pattern) {
		return nil, false
	}
	for n, want := range pattern {
		switch want {
		case "**":
			return append(params, strings.Join(segments[n:], "/")), true
		case "*":
			params = append(params, segments[n])
		case segments[n]:
		default:
			return nil, false
		}
	}
	return params, len(segments) == len(pattern)
}

func (h *Hub) restAPI(by *account, r *http.Request, body []byte) reply {
	c := &restCall{call: &call{Hub: h, by: by}, request: r}
	if len(body) > 0 && json.Unmarshal(body, &c.body) != nil {
		return messageReply(http.StatusBadRequest, "Problems parsing JSON")
	}
	rt, repoName := c.findRoute()
	serve := func() reply { return c.run(rt, repoName) }
	if rt.write == "" {
		return serve()
	}
	return h.watched(Write{Login: by.login, Name: rt.write}, serve)
}

// findRoute also sets the call's params. It returns the zero route for an unknown path.
func (c *restCall) findRoute() (found route, repoName []string) {
	routes := accountRoutes()
	segments := strings.Split(strings.TrimPrefix(c.request.URL.Path, "/"), "/")
	if len(segments) > 3 && segments[0] == "repos" {
		routes, repoName, segments = repoRoutes(), segments[1:3], segments[3:]
	}
	for _, rt := range routes {
		if params, ok := rt.match(c.request.Method, segments); ok {
			c.params = params
			return rt, repoName
		}
	}
	return route{}, nil
}

func (c *restCall) run(rt route, repoName []string) reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.rest.spend(c.now(), 1) {
		return restLimited(c.by)
	}
	if rt.serve == nil {
		return restNotFound()
	}
	if rt.write != "" {
		c.counts.Writes++
	}
	if repoName != nil {
		r, err := c.visibleRepo(repoName[0], repoName[1])
		if err != nil {
			return restNotFound()
		}
		c.in = r
	}
	return rt.serve(c)
}

func restLimited(by *account) reply {
	return messageReply(http.StatusForbidden, fmt.Sprintf("API rate limit exceeded for user ID %d.", by.serial))
}

func restNotFound() reply { return messageReply(http.StatusNotFound, "Not Found") }

// restError gives err the status that goes with its type, or else the endpoint's own for a refusal.
func restError(err error, refused int) reply {
	switch asAPIError(err).Type {
	case "NOT_FOUND":
		return restNotFound()
	case "FORBIDDEN":
		return messageReply(http.StatusForbidden, err.Error())
	case "INTERNAL":
		return messageReply(http.StatusInternalServerError, err.Error())
	}
	return messageReply(refused, err.Error())
}
