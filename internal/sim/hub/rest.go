package hub

import (
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
)

// logPath stands for the storage that GitHub redirects to, which takes no token.
const logPath = "/_logs/"

type restUser struct {
	Login  string `json:"login"`
	ID     int    `json:"id"`
	NodeID string `json:"node_id"`
	Type   string `json:"type"`
}

func (a *account) rest() restUser { return restUser{a.login, a.serial, a.id, a.kind} }

func restLimited(by *account) reply {
	return messageReply(http.StatusForbidden, fmt.Sprintf("API rate limit exceeded for user ID %d.", by.serial))
}

func restNotFound() reply { return messageReply(http.StatusNotFound, "Not Found") }

func (h *Hub) restAPI(by *account, r *http.Request) reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.rest.spend(h.now(), 1) {
		return restLimited(by)
	}
	c := &call{Hub: h, by: by}
	for pattern, serve := range map[string]func(parts []string) reply{
		"GET /installation/repositories":            func([]string) reply { return c.installationRepos(r.URL.Query()) },
		"GET /user":                                 c.restViewer,
		"GET /repos/*/*/collaborators/*/permission": c.restPermission,
		"GET /repos/*/*/actions/jobs/*/logs":        c.restJobLog,
	} {
		if ok, _ := path.Match(pattern, r.Method+" "+r.URL.Path); ok {
			return serve(strings.Split(r.URL.Path[1:], "/"))
		}
	}
	return restNotFound()
}

func (c *call) restViewer([]string) reply {
	if c.by.kind == "Bot" {
		return messageReply(http.StatusForbidden, "Resource not accessible by integration")
	}
	return jsonReply(http.StatusOK, c.by.rest())
}

func (c *call) restPermission(parts []string) reply {
	r, err := c.visibleRepo(parts[1], parts[2])
	if err != nil {
		return restNotFound()
	}
	if r.levelOf(c.by) < write {
		return messageReply(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	user := c.accounts[strings.ToLower(parts[4])]
	if user == nil {
		return messageReply(http.StatusNotFound, parts[4]+" is not a user")
	}
	role := r.levelOf(user)
	legacy := [...]level{none, read, read, write, write, admin}[role]
	return jsonReply(http.StatusOK, struct {
		Permission string   `json:"permission"`
		RoleName   string   `json:"role_name"`
		User       restUser `json:"user"`
	}{levelNames[legacy], levelNames[role], user.rest()})
}

func (c *call) restJobLog(parts []string) reply {
	id, _ := strconv.Atoi(parts[5])
	if _, err := c.visibleRepo(parts[1], parts[2]); err != nil || c.jobLogs[id] == "" {
		return restNotFound()
	}
	return reply{status: http.StatusFound, header: http.Header{"Location": {logPath + parts[5]}}}
}

func (h *Hub) downloadLog(id string) reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n, _ := strconv.Atoi(id); h.jobLogs[n] != "" {
		return textReply(http.StatusOK, h.jobLogs[n])
	}
	return restNotFound()
}
