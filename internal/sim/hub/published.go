package hub

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// published is GitHub's own schema, or nil if HB_GITHUB_SCHEMA is not set.
var published = sync.OnceValues(func() (*ast.Schema, error) {
	path := os.Getenv("HB_GITHUB_SCHEMA")
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("HB_GITHUB_SCHEMA: %w", err)
	}
	return gqlparser.LoadSchema(&ast.Source{Name: path, Input: string(text)})
})

// validate decodes the request for itself, because the validator rewrites
// the variables that it is given.
func validate(body []byte) error {
	schema, err := published()
	if schema == nil {
		return err
	}
	var req graphQLRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return err
	}
	// GitHub lets Issue.state and PullRequest.state share a name, and gh relies on it.
	lenient := rules.NewDefaultRules()
	lenient.RemoveRule(rules.OverlappingFieldsCanBeMergedRule.Name)
	doc, errs := gqlparser.LoadQueryWithRules(schema, req.Query, lenient)
	if len(errs) > 0 {
		return errs
	}
	if op := doc.Operations.ForName(req.OperationName); op != nil {
		_, err = validator.VariableValues(schema, op, req.Variables)
	}
	return err
}
