package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hb/internal/git"
)

const (
	largestFile = 100 << 20 // GitHub's limit
	largestPush = 1 << 30
	mostAdded   = 2000
)

// oversized says why GitHub would refuse the commits for their size, if it would.
func (s Site) oversized(ctx context.Context, commits []string) (string, error) {
	objects, err := s.mirror().Run(ctx, append([]string{"rev-list", "--objects"}, commits...)...)
	if objects == "" || err != nil {
		return "", err
	}
	sizes, err := s.mirror().Feed(ctx, objects+"\n", "cat-file", "--batch-check=%(objectsize) %(rest)")
	total := 0
	for line := range strings.SplitSeq(sizes, "\n") {
		number, path, _ := strings.Cut(line, " ")
		size, _ := strconv.Atoi(number)
		if size > largestFile {
			return fmt.Sprintf("a commit holds %s of %d MiB, and GitHub takes no file over %d", s.list([]string{path}), size>>20, largestFile>>20), nil
		}
		total += size
	}
	if total > largestPush {
		return fmt.Sprintf("the commits hold %d MiB of files, and hb pushes at most %d", total>>20, largestPush>>20), nil
	}
	return "", err
}

// cluttered says what the commits add that was most likely not meant to be committed.
func (s Site) cluttered(ctx context.Context, commits []string, base string) (string, error) {
	out, err := s.mirror().Run(ctx, log(commits, "-z", "--format=", "--name-only", "--diff-filter=A", "--find-renames=100%")...)
	added := fields(out)
	var checked []string
	for _, file := range added {
		folder := installedFolder(file)
		if folder == "" || slices.Contains(checked, folder) {
			continue
		}
		checked = append(checked, folder)
		if _, err := s.mirror().Run(ctx, "cat-file", "-e", base+":"+folder); git.Exited(err, 128) { // some projects do commit theirs
			return fmt.Sprintf("a commit adds the folder %s, which tools fill by themselves", s.list([]string{folder})), nil
		}
	}
	if len(added) > mostAdded {
		return fmt.Sprintf("the commits add %d files, such as %s", len(added), s.list(added[len(added)/2:][:1])), nil
	}
	return "", err
}

// installedFolder is the folder of packages or of compiled files that a file is in, if it is in one.
func installedFolder(file string) string {
	parts := strings.Split(file, "/")
	for i, part := range parts[:len(parts)-1] {
		if slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, part) {
			return strings.Join(parts[:i+1], "/")
		}
	}
	return ""
}

// declutter returns head without what only passed through its unpushed commits, or says what is still wrong with them.
// Clutter from before start was reported then, so a person has since had hb carry on, and the agent has kept it.
func (s Site) declutter(ctx context.Context, t tips, head, start string) (tidy, problem string, err error) {
	problem, err = s.oversized(ctx, t.unpushed(head))
	if problem == "" && err == nil {
		problem, err = s.cluttered(ctx, t.unpushed(head), t.base)
	}
	if problem == "" || err != nil {
		return head, "", err
	}
	folded, err := s.fold(ctx, t, head)
	if err != nil {
		return head, "", err
	}
	if problem, err := s.oversized(ctx, t.unpushed(folded)); problem != "" || err != nil {
		return folded, problem, err
	}
	if left, err := s.cluttered(ctx, t.unpushed(folded), t.base); left == "" || err != nil {
		return folded, "", err
	}
	problem, err = s.cluttered(ctx, append(t.unpushed(head), "^"+start), t.base)
	return folded, problem, err
}
