package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	maxPage  = 100
	maxNodes = 500_000
	maxDepth = 50
)

// price is what an operation asks for, by GitHub's formula.
type price struct {
	connections int // each counted once per possible parent
	nodes       int
	dryRun      bool
}

func (p price) points() int { return max(1, (p.connections+50)/100) }

// checker prices an operation, and refuses it as a whole for what GitHub sees
// without running it. So a mistake shows even under a list that is empty.
type checker struct {
	*call
	*operation
}

// place is where in an operation a selection stands.
type place struct {
	kind    string
	parents int
	depth   int
	unpaged string // the connection above, if it has neither first nor last
}

func undefinedField(kind, name string) error {
	return malformed("undefinedField", "Field '%s' doesn't exist on type '%s'", name, kind)
}

func (k checker) selections(set ast.SelectionSet, at place) error {
	at.depth++
	if at.depth > maxDepth {
		return malformed("infiniteLoop", "The query nests too deeply, or a fragment contains itself")
	}
	for _, selection := range set {
		if spread, ok := selection.(*ast.FragmentSpread); ok && k.fragments.ForName(spread.Name) == nil {
			return malformed("useAndDefineFragment", "Fragment %s was used, but not defined", spread.Name)
		}
		var err error
		if f, condition, inner := k.unfold(selection); f == nil {
			if k.oldServer && strings.Contains(condition, "IssueField") { // as before Enterprise Server 3.23
				return malformed("undefinedType", "No such type %s, so it can't be a fragment condition", condition)
			}
			within := at
			within.kind = cmp.Or(condition, at.kind)
			err = k.selections(inner, within)
		} else if f.Name != "__typename" {
			err = k.field(f, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k checker) field(f *ast.Field, at place) error {
	a := k.arguments(f.Arguments)
	below := place{parents: at.parents, depth: at.depth}
	// A fragment on a type that is not modelled never matches, but has its price.
	def, known := k.schema.lookup(at.kind, f.Name)
	if known {
		if def == nil {
			return undefinedField(at.kind, f.Name)
		}
		if err := cmp.Or(k.shape(f, def, a), k.scope(at.kind, f.Name)); err != nil {
			return err
		}
		below.kind = def.result
		if _, ok := def.connection(); ok {
			below.unpaged = f.Name
		}
	}
	if at.unpaged != "" && (f.Name == "nodes" || f.Name == "edges") {
		return failure("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value to properly paginate the `%s` connection.", at.unpaged)
	}
	switch size := a.number("first") + a.number("last"); {
	case a.has("first") && a.has("last"):
		return failure("INVALID_PAGINATION", "Passing both `first` and `last` to paginate the `%s` connection is not supported.", f.Name)
	case size < 0 || size > maxPage:
		return failure("EXCESSIVE_PAGINATION", "Requesting %d records on the `%s` connection exceeds the `first` limit of %d records.", size, f.Name, maxPage)
	case a.has("first") || a.has("last"):
		below.unpaged, below.parents = "", at.parents*size
		k.price.connections += at.parents
		k.price.nodes += below.parents
	case a.has("ids"):
		below.parents = len(a.texts("ids"))
		if below.parents > maxPage {
			return failure("ARGUMENT_LIMIT", "You may not provide more than %d node ids; you provided %d.", maxPage, below.parents)
		}
	case a.flag("dryRun"):
		k.price.dryRun = true
	}
	if k.price.nodes > maxNodes {
		return failure("MAX_NODE_LIMIT_EXCEEDED", "This query requests up to %d possible nodes which exceeds the maximum limit of 500,000.", k.price.nodes)
	}
	return k.selections(f.SelectionSet, below)
}

func (k checker) shape(f *ast.Field, def *fieldDef, a args) error {
	for name := range a {
		if !slices.Contains(def.params, name) {
			return &apiError{
				Message:    fmt.Sprintf("Field '%s' doesn't accept argument '%s'", f.Name, name),
				Extensions: &extensions{Code: "argumentNotAccepted", Name: f.Name, ArgumentName: name},
			}
		}
	}
	for name := range a.object("input") {
		if !slices.Contains(def.inputs, name) {
			return malformed("argumentNotAccepted", "The input of '%s' doesn't accept argument '%s'", f.Name, name)
		}
	}
	if (def.result == "") != (len(f.SelectionSet) == 0) {
		return malformed("selectionMismatch", "Field '%s' must have selections if it is an object, and none if it is a scalar", f.Name)
	}
	return nil
}

func (k checker) scope(kind, name string) error {
	var needed string
	switch {
	case kind == "Mutation" && strings.Contains(name, "ProjectV2"):
		needed = "project"
	case kind == "Mutation":
		needed = "repo"
	case strings.HasPrefix(kind, "ProjectV2") && !slices.Contains(k.scopes, "project"):
		needed = "read:project"
	}
	if needed == "" || k.by.kind == "Bot" || k.fineGrained || slices.Contains(k.scopes, needed) {
		return nil
	}
	return failure("INSUFFICIENT_SCOPES", "Your token has not been granted the required scopes to execute this query. "+
		"The '%s' field requires one of the following scopes: ['%s'], but your token has only been granted the: ['%s'] scopes. "+
		"Please modify your token's scopes at: %ssettings/tokens.", name, needed, strings.Join(k.scopes, "', '"), webURL)
}
