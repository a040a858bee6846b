package hub

import (
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

type graphQLRequest struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     map[string]any `json:"variables"`
}

// operation is a parsed request, with the defaults of its variables filled in.
type operation struct {
	root      string // Query or Mutation
	set       ast.SelectionSet
	fragments ast.FragmentDefinitionList
	variables map[string]any
}

func parseOperation(req graphQLRequest) (*operation, error) {
	doc, err := parser.ParseQuery(&ast.Source{Input: req.Query})
	if err != nil {
		return nil, malformed("parseError", "Parse error: %v", err)
	}
	def := doc.Operations.ForName(req.OperationName)
	if def == nil {
		return nil, malformed("operationNotFound", "No operation named %q", req.OperationName)
	}
	op := &operation{root: "Query", set: def.SelectionSet, fragments: doc.Fragments, variables: map[string]any{}}
	if def.Operation == ast.Mutation {
		op.root = "Mutation"
	}
	for _, v := range def.VariableDefinitions {
		value, given := req.Variables[v.Variable]
		if !given {
			value, _ = v.DefaultValue.Value(nil)
		}
		if value == nil && v.Type.NonNull {
			return nil, malformed("variableMismatch", "Variable $%s of type %s was provided invalid value", v.Variable, v.Type)
		}
		op.variables[v.Variable] = value
	}
	return op, nil
}

func (op *operation) arguments(list ast.ArgumentList) args {
	if len(list) == 0 {
		return nil
	}
	a := args{}
	for _, arg := range list {
		a[arg.Name], _ = arg.Value.Value(op.variables) // only a number out of range fails, and reads as null
	}
	return a
}

// unfold returns a selection's field, or its fragment's type condition and
// contents. It returns nothing for one that @skip or @include leaves out.
func (op *operation) unfold(selection ast.Selection) (*ast.Field, string, ast.SelectionSet) {
	switch s := selection.(type) {
	case *ast.Field:
		if op.included(s.Directives) {
			return s, "", nil
		}
	case *ast.InlineFragment:
		if op.included(s.Directives) {
			return nil, s.TypeCondition, s.SelectionSet
		}
	case *ast.FragmentSpread:
		if def := op.fragments.ForName(s.Name); def != nil && op.included(s.Directives) {
			return nil, def.TypeCondition, def.SelectionSet
		}
	}
	return nil, "", nil
}

func (op *operation) included(directives ast.DirectiveList) bool {
	for _, d := range directives {
		if on := op.arguments(d.Arguments).flag("if"); d.Name == "skip" && on || d.Name == "include" && !on {
			return false
		}
	}
	return true
}
