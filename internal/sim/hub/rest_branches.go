package hub

import (
	"net/http"
	"strings"
)

func (c *restCall) readme() reply {
	const name = "README.md"
	content, err := output(c.in.command("cat-file", "blob", "HEAD:"+name))
	if err != nil {
		return restNotFound()
	}
	return jsonReply(http.StatusOK, values{
		"name": name, "path": name, "encoding": "base64", "content": content,
		"html_url": webURL + c.in.nameWithOwner + "/blob/" + c.in.defaultBranch + "/" + name,
	})
}

func (c *restCall) deleteHead() reply {
	if err := c.deleteRef(c.in, c.params[0]); err != nil {
		return restError(err, http.StatusUnprocessableEntity)
	}
	return textReply(http.StatusNoContent, "")
}

// branchRules leaves out what the verb protect sets, which stands for classic branch protection.
func (c *restCall) branchRules() reply {
	rules, listed := c.in.rules[c.params[0]], []values{}
	list := func(kind string, parameters values) {
		listed = append(listed, values{
			"type": kind, "parameters": parameters,
			"ruleset_source_type": "Repository", "ruleset_source": c.in.nameWithOwner, "ruleset_id": c.in.serial,
		})
	}
	if rules.needsPullRequest() {
		list("pull_request", values{
			"required_approving_review_count": rules.Approvals, "dismiss_stale_reviews_on_push": rules.DismissStale,
			"allowed_merge_methods":     where(mergeMethods(), func(method string) bool { return allowsMethod(rules.Methods, method) }),
			"require_code_owner_review": false, "require_last_push_approval": rules.LastPush, "required_review_thread_resolution": false,
		})
	}
	if len(rules.Checks) > 0 || rules.UpToDate {
		list("required_status_checks", values{
			"required_status_checks":               mapped(rules.Checks, func(name string) values { return values{"context": name} }),
			"strict_required_status_checks_policy": rules.UpToDate,
		})
	}
	if rules.Queue != "" {
		list("merge_queue", values{"merge_method": strings.ToUpper(rules.Queue)})
	}
	return jsonReply(http.StatusOK, listed)
}
