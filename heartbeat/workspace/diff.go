package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"hb/internal/job"
)

const (
	largestDiff = 4 << 20
	codeAround  = 3 // lines
)

// capped keeps the start of what is written to it.
type capped struct{ strings.Builder }

func (c *capped) Write(p []byte) (int, error) {
	c.Builder.Write(p[:min(len(p), largestDiff-c.Len())])
	return len(p), nil
}

// Diff is what a commit changes against the job's base, or against the parts below it: one text for each file.
func (s Site) Diff(ctx context.Context, j job.Job, commit string) ([]string, error) {
	from := s.ownStart(ctx, j, commit)
	var out capped
	err := s.mirror().Stream(ctx, nil, &out, "-c", "core.quotePath=false", "diff", "-M", "-U3", "--no-ext-diff", "--no-textconv", from+"..."+commit, "--")
	return strings.Split("\n"+out.String(), "\ndiff --git ")[1:], err
}

// Locate finds each point of a review in the commit that the session read.
func (w *Workspace) Locate(ctx context.Context, run job.Run, points []job.Point) ([]job.Finding, error) {
	whole := run.Job
	whole.Below = nil // GitHub takes comments on the lines that it shows
	diff, err := w.site.Diff(ctx, whole, run.Work.Start)
	findings := make([]job.Finding, len(points))
	for i, p := range points {
		if p.File != "" {
			p.File = strings.TrimPrefix(path.Clean(p.File), w.path("tree")+"/")
		}
		findings[i] = job.Finding{Point: p, Inline: shows(diff, p.File, p.Line)}
		var file capped
		if p.Line < 1 || w.site.mirror().Stream(ctx, nil, &file, "cat-file", "blob", run.Work.Start+":"+p.File) != nil {
			continue // the agent may name a file that is not there
		}
		n := 0
		for line := range strings.Lines(file.String()) {
			n++
			if n >= p.Line-codeAround && n-codeAround <= p.Line {
				findings[i].FirstLine = cmp.Or(findings[i].FirstLine, n)
				findings[i].Code += fmt.Sprintf("%.300s\n", strings.TrimRight(w.site.Secrets.String(line), "\r\n"))
			}
		}
	}
	return findings, err
}

// shows reports whether a line of a file's new version lies in one of the diff's hunks.
func shows(diff []string, file string, line int) bool {
	for _, text := range diff {
		hunks := strings.Split(text, "\n@@ -")
		if !strings.HasSuffix(strings.TrimSuffix(hunks[0], "\t"), "\n+++ b/"+file) {
			continue
		}
		for _, hunk := range hunks[1:] {
			_, after, _ := strings.Cut(hunk, " +")
			span, _, _ := strings.Cut(after, " ")
			from, length, _ := strings.Cut(span, ",")
			first, _ := strconv.Atoi(from)
			if count, _ := strconv.Atoi(cmp.Or(length, "1")); line >= first && line < first+count {
				return true
			}
		}
	}
	return false
}
