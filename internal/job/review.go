package job

import "strconv"

// MaxPoints caps one review.
const MaxPoints = 30

// Severities lists a point's, the gravest first.
func Severities() []string { return []string{"blocker", "major", "minor", "nit"} }

// Point is one remark of a review, as the agent gives it.
type Point struct {
	Severity string `json:"severity"`
	File     string `json:"file,omitempty" jsonschema:"its path from the repository's root"`
	Line     int    `json:"line,omitempty" jsonschema:"the line in the new version of the file"`
	Comment  string `json:"comment" jsonschema:"what is wrong and what to do, in Markdown, for the author"`
	Evidence string `json:"evidence,omitempty" jsonschema:"what in the code shows it"`
}

// IsGrave reports whether the point sends the work back to its author.
func (p Point) IsGrave() bool { return p.Severity == "blocker" || p.Severity == "major" }

// Place is the point's file and line, as far as it names them.
func (p Point) Place() string {
	if p.File == "" || p.Line < 1 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Finding is a point with what git says of its place.
type Finding struct {
	Point
	Code      string `json:"code,omitempty"`       // the lines around it
	FirstLine int    `json:"first_line,omitempty"` // of Code
	Inline    bool   `json:"inline"`               // its line is in the diff
}

// Stance is what a review says of the pull request as a whole, as GitHub spells it.
type Stance string

// The stances.
const (
	Commenting Stance = "COMMENT"
	Approving  Stance = "APPROVE"
	Objecting  Stance = "REQUEST_CHANGES"
)

// ReviewEffect submits a review of a commit, unless one with its key is there.
type ReviewEffect struct {
	Key    string   `json:"key"`
	Commit string   `json:"commit"`
	Stance Stance   `json:"stance"`
	Body   string   `json:"body"`
	Inline []Remark `json:"inline,omitempty"`
	// Whole stands in for Body and Inline if GitHub refuses one of their lines.
	Whole string `json:"whole,omitempty"`
}

// Remark is a comment on a line.
type Remark struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}
