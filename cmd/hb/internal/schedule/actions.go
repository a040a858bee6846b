package schedule

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/cli/go-gh/v2/pkg/auth"

	"hb/internal/config"
	"hb/internal/stamp"
	"hb/templates"
)

// mostRunners is GitHub's limit on a matrix.
const mostRunners = 256

// Pool is the self-hosted runners that a workflow uses.
type Pool struct {
	Runners int      // jobs at once
	Labels  []string // besides self-hosted
}

// WorkflowFile is the place of hb's workflow in a checkout, without its text.
func WorkflowFile(checkout string) stamp.File {
	return stamp.File{
		Path:  filepath.Join(checkout, ".github", "workflows", "hb.yml"),
		Start: "\n# Written by `hb schedule install --actions`, which leaves an edited copy alone. ",
	}
}

// Workflow is the text of a GitHub Actions workflow that beats on the config's schedule.
func (p Pool) Workflow(cfg *config.Config) (string, error) {
	if p.Runners < 1 || p.Runners > mostRunners {
		return "", &config.Error{Problem: fmt.Sprintf("a workflow cannot have %d runners", p.Runners), Remedy: fmt.Sprintf("pass --runners from 1 to %d", mostRunners)}
	}
	spec, err := actionsCron(cfg.Schedule)
	if err != nil {
		return "", err
	}
	labels := []string{`"self-hosted"`}
	for _, label := range p.Labels {
		label = strings.TrimSpace(label)
		if label == "" || strings.Contains(label, "${{") {
			return "", &config.Error{Problem: fmt.Sprintf("%q is not a runner's label", label), Remedy: "write it like --runs-on linux,hb"}
		}
		if quoted := strconv.Quote(label); !slices.Contains(labels, quoted) {
			labels = append(labels, quoted)
		}
	}
	matrix := make([]string, p.Runners)
	for i := range matrix {
		matrix[i] = strconv.Itoa(i + 1)
	}
	token := "GH_TOKEN"
	if auth.IsEnterprise(cfg.Repos[0].Host) {
		token = "GH_ENTERPRISE_TOKEN"
	}
	var text strings.Builder
	err = template.Must(template.New("").Delims("<%", "%>").Parse(templates.Workflow)).Execute(&text, struct {
		Cron, Labels, Matrix, Token string
		Minutes, Slots              int
	}{
		Cron: spec, Labels: "[" + strings.Join(labels, ", ") + "]", Matrix: "[" + strings.Join(matrix, ", ") + "]", Token: token,
		// Setup, the session and two rounds of verify, then the delivery.
		Minutes: 4*int(cfg.Limits.Session.Time.Minutes()) + 20,
		Slots:   max(p.Runners, cfg.Slots),
	})
	return text.String(), err
}

// actionsCron holds a schedule to what GitHub takes: five fields, at least five minutes apart.
func actionsCron(spec string) (string, error) {
	refusal := &config.Error{
		Problem: fmt.Sprintf("GitHub Actions cannot run the schedule %q: it takes five cron fields in UTC, at least 5 minutes apart", spec),
		Remedy:  "change it, as in `hb config set schedule '7,22,37,52 * * * *'`",
	}
	fields := strings.Fields(strings.ToUpper(strings.ReplaceAll(spec, "?", "*")))
	spec = strings.Join(fields, " ")
	if len(fields) != 5 {
		return "", refusal
	}
	c, err := calendarFor(Cron, spec)
	if err != nil {
		return "", refusal
	}
	const day = 24 * 60
	last := -day
	for m := range day + 5 {
		if !c.includes(m/60%24, m%60) {
			continue
		}
		if m-last < 5 {
			return "", refusal
		}
		last = m
	}
	return spec, nil
}
