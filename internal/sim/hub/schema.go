package hub

import (
	"slices"
	"strings"
	"sync"
)

// schema is the part of GitHub's schema that the simulator answers.
type schema struct {
	types    map[string]map[string]*fieldDef
	abstract map[string][]string // interfaces and unions, to their object types
}

type fieldDef struct {
	params  []string
	inputs  []string // of a mutation's input object
	result  string   // without list or non-null marks; empty for a scalar
	resolve func(object, *call) any
}

// fields maps signatures such as "title" or "issue(number): Issue" to
// resolvers. A resolver returns a scalar, an object, a slice, nil or an error.
// For a connection it returns the whole slice, and the executor cuts the page.
type fields[T any] map[string]func(T, *call) any

var simulated = sync.OnceValue(func() *schema {
	s := &schema{types: map[string]map[string]*fieldDef{}, abstract: map[string][]string{}}
	for _, part := range []func(*schema){defineAbstract, defineRoot, defineRepos, defineIssues, defineAssignees, defineEvents, definePulls, defineProjects, defineMutations} {
		part(s)
	}
	s.plain("PageInfo", "hasNextPage, hasPreviousPage, startCursor, endCursor")
	return s
})

// define adds fields to each of the space-separated types.
func define[T any](s *schema, types string, table fields[T]) {
	for signature, resolve := range table {
		s.add(types, signature, func(o object, c *call) any { return resolve(o.(T), c) })
	}
}

func parseSignature(signature string) (name string, def *fieldDef) {
	head, result, _ := strings.Cut(signature, ": ")
	name, params, _ := strings.Cut(strings.TrimSuffix(head, ")"), "(")
	return name, &fieldDef{params: strings.Fields(params), result: result}
}

func (s *schema) add(types, signature string, resolve func(object, *call) any) *fieldDef {
	name, def := parseSignature(signature)
	def.resolve = resolve
	if element, ok := def.connection(); ok {
		def.params = append(def.params, "first", "last", "after", "before")
		defineConnection(s, element)
	}
	for _, t := range strings.Fields(types) {
		if s.types[t] == nil {
			s.types[t] = map[string]*fieldDef{}
		}
		s.types[t][name] = def
	}
	return def
}

func (d *fieldDef) connection() (element string, ok bool) {
	return strings.CutSuffix(d.result, "Connection")
}

// record is an object that is no more than its values.
type record struct {
	kind   string
	values values
}

type values map[string]any

func (r record) typename() string    { return r.kind }
func (r record) get(name string) any { return r.values[name] }

// plain declares the comma-separated fields of a record type.
func (s *schema) plain(kind, signatures string) {
	for signature := range strings.SplitSeq(signatures, ", ") {
		name, _ := parseSignature(signature)
		s.add(kind, signature, func(o object, _ *call) any { return o.(interface{ get(string) any }).get(name) })
	}
}

// constant declares fields for which nothing in the simulator varies.
func (s *schema) constant(types string, value any, signatures ...string) {
	for _, signature := range signatures {
		s.add(types, signature, func(object, *call) any { return value })
	}
}

// is reports whether an object of type kind matches a fragment's condition.
func (s *schema) is(kind, condition string) bool {
	return condition == "" || kind == condition || slices.Contains(s.abstract[condition], kind)
}

// lookup returns a field's definition; known is false for a type that the
// simulator does not model.
func (s *schema) lookup(kind, name string) (def *fieldDef, known bool) {
	for _, member := range s.abstract[kind] {
		if def := s.types[member][name]; def != nil {
			return def, true
		}
	}
	return s.types[kind][name], s.types[kind] != nil || s.abstract[kind] != nil
}

const (
	issueTypes = "Issue PullRequest"
	postTypes  = issueTypes + " IssueComment PullRequestReview PullRequestReviewComment"
	ownerTypes = "User Organization"
	eventTypes = "LabeledEvent UnlabeledEvent AssignedEvent RenamedTitleEvent ReopenedEvent ClosedEvent ProjectV2ItemStatusChangedEvent"
	fieldTypes = "ProjectV2Field ProjectV2SingleSelectField"
	valueTypes = "ProjectV2ItemFieldSingleSelectValue ProjectV2ItemFieldTextValue"
	nodeTypes  = postTypes + " " + ownerTypes + " " + eventTypes + " " + fieldTypes +
		" Bot Repository Label PullRequestReviewThread DraftIssue ProjectV2 ProjectV2Item IssueFieldSingleSelect CheckRun StatusContext"
)

func defineAbstract(s *schema) {
	for names, members := range map[string]string{
		"Node":                                        nodeTypes,
		"Actor Assignee":                              ownerTypes + " Bot",
		"RequestedReviewer":                           "User Bot",
		"RepositoryOwner":                             ownerTypes,
		"ProjectV2Owner":                              ownerTypes,
		"Comment Reactable UpdatableComment":          postTypes,
		"RepositoryNode":                              postTypes,
		"Minimizable":                                 "IssueComment PullRequestReview PullRequestReviewComment",
		"Assignable Labelable Lockable":               issueTypes,
		"IssueOrPullRequest SearchResultItem":         issueTypes,
		"Closable":                                    issueTypes + " ProjectV2",
		"UniformResourceLocatable":                    issueTypes + " " + ownerTypes + " Bot Repository",
		"ProjectV2ItemContent":                        issueTypes + " DraftIssue",
		"IssueTimelineItems PullRequestTimelineItems": eventTypes + " IssueComment",
		"ProjectV2Event":                              "ProjectV2ItemStatusChangedEvent",
		"ProjectV2FieldCommon ProjectV2FieldConfiguration": fieldTypes,
		"ProjectV2ItemFieldValueCommon":                    valueTypes,
		"ProjectV2ItemFieldValue":                          valueTypes + " ProjectV2ItemFieldLabelValue ProjectV2ItemIssueFieldValue",
		"ProjectV2IssueFieldValues IssueFieldValueCommon":  "IssueFieldSingleSelectValue",
		"IssueFields IssueFieldCommon":                     "IssueFieldSingleSelect",
		"StatusCheckRollupContext":                         "CheckRun StatusContext",
		"GitObject":                                        "Commit",
	} {
		for _, name := range strings.Fields(names) {
			s.abstract[name] = strings.Fields(members)
		}
	}
}
