package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type graphQLReply struct {
	Data   json.RawMessage `json:"data,omitempty"`
	Errors []apiError      `json:"errors,omitempty"`
}

func refusal(err error) reply {
	return jsonReply(http.StatusOK, graphQLReply{Errors: []apiError{asAPIError(err)}})
}

func (h *Hub) graphQL(by *account, body []byte) reply {
	var req graphQLRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return messageReply(http.StatusBadRequest, "Problems parsing JSON")
	}
	c := &call{Hub: h, by: by}
	op, err := parseOperation(req)
	violation := validate(body)
	h.locked(func() {
		if violation != nil {
			h.violations = append(h.violations, fmt.Sprintf("%v in: %s", violation, req.Query))
			violation = malformed("schemaViolation", "%v", violation)
		}
		if err == nil {
			err = checker{c, op}.selections(op.set, place{kind: op.root, parents: 1})
		}
	})
	if err := cmp.Or(err, violation); err != nil {
		return refusal(err)
	}
	x := &executor{call: c, operation: op}
	if op.root == "Query" {
		return x.run()
	}
	var names []string
	for _, f := range x.collect(op.root, op.set, nil) {
		names = append(names, f.Name)
	}
	return h.watched(Write{Login: by.login, Name: strings.Join(names, ",")}, x.run)
}

func (x *executor) run() reply {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.price.dryRun {
		x.set = x.onlyRateLimit()
	} else {
		if !x.points.spend(x.now(), x.price.points()) {
			return rateLimited(x.by)
		}
		x.counts.Points += x.price.points()
	}
	x.object(record{kind: x.root}, x.set)
	return jsonReply(http.StatusOK, graphQLReply{x.out.Bytes(), x.errors})
}

func rateLimited(by *account) reply {
	return refusal(&apiError{Type: "RATE_LIMIT", Code: "graphql_rate_limit", Message: fmt.Sprintf("API rate limit already exceeded for user ID %d.", by.serial)})
}
