package hub

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
)

const receivePack = "git-receive-pack"

// gitRoute recognises the smart HTTP protocol's paths, with or without .git.
func gitRoute(r *http.Request) (repo, endpoint string, ok bool) {
	if name, object, ok := strings.Cut(r.URL.Path, ".git/"+lfsPath); ok {
		return strings.Trim(name, "/"), lfsPath + object, true
	}
	for _, endpoint := range []string{"info/refs", "git-upload-pack", receivePack} {
		if name, ok := strings.CutSuffix(r.URL.Path, "/"+endpoint); ok {
			return strings.TrimSuffix(strings.Trim(name, "/"), ".git"), endpoint, true
		}
	}
	return "", "", false
}

func (h *Hub) git(req *http.Request, name, endpoint string, body []byte) reply {
	_, token, hasToken := req.BasicAuth()
	pushing := endpoint == receivePack || req.URL.Query().Get("service") == receivePack || lfsUpload(req, endpoint, body)
	var (
		r         *repo
		by        *account
		granted   level
		rules     []string // for the hook
		dropsWork bool
	)
	h.locked(func() {
		h.gitTrips++
		dropsWork = h.weather.dropsWork
		r, by = h.repo(name), h.bearer(token)
		if r != nil {
			granted, rules = r.levelOf(cmp.Or(by, &account{})), h.pushRules(r, by)
		}
	})
	switch {
	case by == nil && (hasToken || pushing || granted < read):
		answer := textReply(http.StatusUnauthorized, "Invalid username or token.\n")
		answer.header.Set("WWW-Authenticate", `Basic realm="GitHub"`)
		return answer
	case granted < read:
		return textReply(http.StatusNotFound, "Repository not found.\n")
	case pushing && granted < write:
		return textReply(http.StatusForbidden, "Permission to "+name+".git denied to "+by.login+".\n")
	}
	if object, ok := strings.CutPrefix(endpoint, lfsPath); ok {
		return r.lfs(req, object, body)
	}
	refs := pushedRefs(body)
	if endpoint != receivePack || len(refs) == 0 { // Before a large push, git probes with an empty one.
		return r.backend(req, endpoint, body, rules)
	}
	if dropsWork && slices.ContainsFunc(refs, func(ref string) bool { return strings.HasPrefix(ref, "refs/heads/") }) {
		return reply{}
	}
	return h.watched(Write{Login: by.login, Name: "push", Refs: refs}, func() reply {
		answer := r.backend(req, endpoint, body, rules)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.counts.Writes++
		pusher := &call{Hub: h, by: by}
		if err := pusher.follow(r); err != nil {
			return textReply(http.StatusInternalServerError, err.Error())
		}
		return answer
	})
}

// pushRules are the variables that updateHook reads.
func (h *Hub) pushRules(r *repo, by *account) []string {
	protected := slices.Clone(r.protected)
	for branch, rules := range r.rules {
		if by != nil && r.levelOf(by) < admin && rules.refusesPushes() {
			protected = append(protected, branch)
		}
	}
	rules := []string{"HUB_PROTECTED=" + strings.Join(protected, "\n")}
	if by == nil || by.kind == "Bot" || h.fineGrained || !slices.Contains(h.scopes, "workflow") {
		rules = append(rules, "HUB_NO_WORKFLOWS=yes")
	}
	return rules
}

// pushedRefs reads the "OLD NEW REF" packets that open a push.
func pushedRefs(body []byte) (refs []string) {
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err != nil || size < 4 || int(size) > len(body) {
			break
		}
		command, _, _ := strings.Cut(string(body[4:size]), "\x00")
		if words := strings.Fields(command); len(words) == 3 {
			refs = append(refs, words[2])
		}
		body = body[size:]
	}
	return refs
}

// backend runs git http-backend to its end even if the client dies, as a
// server would. net/http/cgi cannot do the job: it refuses chunked bodies.
func (r *repo) backend(req *http.Request, endpoint string, body []byte, rules []string) reply {
	cmd := gitCommand("-c", "http.receivepack=true", "-c", "receive.hideRefs=refs/pull", "-c", "receive.autogc=false",
		"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend")
	cmd.Stdin = bytes.NewReader(body)
	cmd.Env = append(cmd.Env,
		"GIT_HTTP_EXPORT_ALL=1",
		"PATH_TRANSLATED="+r.dir+"/"+endpoint,
		"REQUEST_METHOD="+req.Method,
		"QUERY_STRING="+req.URL.RawQuery,
		"CONTENT_TYPE="+req.Header.Get("Content-Type"),
		"CONTENT_LENGTH="+strconv.Itoa(len(body)),
		"HTTP_CONTENT_ENCODING="+req.Header.Get("Content-Encoding"),
		"GIT_PROTOCOL="+req.Header.Get("Git-Protocol"),
	)
	cmd.Env = append(cmd.Env, rules...)
	// A git that fails has usually said why in its reply, which the client should see.
	out, runErr := cmd.Output()
	rest := bufio.NewReader(bytes.NewReader(out))
	header, err := textproto.NewReader(rest).ReadMIMEHeader()
	if err != nil {
		return textReply(http.StatusInternalServerError, "git http-backend: "+cmp.Or(runErr, err).Error())
	}
	code, _, _ := strings.Cut(header.Get("Status"), " ")
	status, _ := strconv.Atoi(code)
	header.Del("Status")
	content, _ := io.ReadAll(rest)
	return reply{cmp.Or(status, http.StatusOK), http.Header(header), content}
}
