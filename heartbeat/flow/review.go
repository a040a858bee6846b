package flow

import (
	"fmt"
	"strings"

	"hb/internal/job"
	"hb/internal/redact"
)

const (
	mostReviewText = 12_000
	reviewRoom     = 64_000 // under GitHub's limit on a body
)

// layOutReview lays findings out under a finished text: on their lines where the diff shows those, the rest in the body.
func layOutReview(secrets *redact.Redactor, text string, findings []job.Finding) job.ReviewEffect {
	review := job.ReviewEffect{Body: text, Whole: text}
	for _, f := range findings {
		lead := "**" + f.Severity + "**"
		said := f.Comment
		if f.Evidence != "" {
			said += "\n\n" + f.Evidence
		}
		listed := "\n\n" + secrets.Outgoing(strings.TrimSpace(lead+" "+placeOf(f.Point))+"\n\n"+said, max((reviewRoom-len(text))/len(findings)-2, 100))
		review.Whole += listed
		if f.Inline {
			review.Inline = append(review.Inline, job.Remark{Path: f.File, Line: f.Line, Text: secrets.Outgoing(lead+"\n\n"+said, 8000)})
		} else {
			review.Body += listed
		}
	}
	review.Body, review.Whole = strings.TrimSpace(review.Body), strings.TrimSpace(review.Whole)
	return review
}

func placeOf(p job.Point) string {
	if p.File == "" {
		return ""
	}
	return code(fmt.Sprintf("%.200s", p.Place()))
}
