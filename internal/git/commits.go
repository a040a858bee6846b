package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// ErrNotCommit means that an id names another kind of object.
var ErrNotCommit = errors.New("not a commit")

// ErrNoObject means that the mirror has no object with that id.
var ErrNoObject = plumbing.ErrObjectNotFound

// Commit is a commit in a mirror.
type Commit struct {
	ID      string
	Tree    string
	Parents []string
	Time    time.Time // the committer's
	Message string
}

// Subject is the message's first paragraph, on one line.
func (c Commit) Subject() string {
	var lines []string
	for line := range strings.Lines(c.Message) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		} else if len(lines) > 0 {
			break
		}
	}
	return strings.Join(lines, " ")
}

// Body is what follows the message's first empty line.
func (c Commit) Body() string {
	_, body, _ := strings.Cut(c.Message, "\n\n")
	return body
}

// Commit reads the commit with that id.
func (m *Mirror) Commit(ctx context.Context, id string) (Commit, error) {
	o := m.openObjects()
	defer o.close()
	return o.commit(ctx, id)
}

// Tips maps the names of the refs that start with prefix to their commits. It leaves out refs to other objects.
func (m *Mirror) Tips(ctx context.Context, prefix string) (map[string]Commit, error) {
	ids, err := m.Refs(prefix)
	if err != nil {
		return nil, err
	}
	o := m.openObjects()
	defer o.close()
	tips := make(map[string]Commit, len(ids))
	for name, id := range ids {
		commit, err := o.commit(ctx, id)
		if err == nil {
			tips[name] = commit
		} else if !errors.Is(err, ErrNotCommit) {
			return nil, err
		}
	}
	return tips, nil
}

// WriteMessage stores a commit by hb that has no parent and no files, and returns its id.
func (m *Mirror) WriteMessage(message string, when time.Time) (string, error) {
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904" // git knows it without a file
	who := fmt.Sprintf("hb <hb@invalid> %d +0000", when.Unix())
	commit := fmt.Appendf(nil, "tree %s\nauthor %s\ncommitter %[2]s\n\n%s", emptyTree, who, message)
	id, err := writeLoose(m.Objects(), plumbing.CommitObject, commit)
	if err != nil {
		return "", err
	}
	return id.String(), nil
}

// commit parses the headers itself. go-git's package for that brings in OpenPGP, which every start of hb would pay for.
func (o *objects) commit(ctx context.Context, id string) (Commit, error) {
	if ctx.Err() != nil {
		return Commit{}, context.Cause(ctx)
	}
	if !plumbing.IsHash(id) {
		return Commit{}, fmt.Errorf("%q is not the id of a commit", id)
	}
	kind, content, err := o.read(plumbing.NewHash(id))
	if err == nil && kind != plumbing.CommitObject {
		err = ErrNotCommit
	}
	if err != nil {
		return Commit{}, fmt.Errorf("reading %s in %s: %w", id, o.dirs[0], err)
	}
	headers, message, _ := strings.Cut(string(content), "\n\n")
	commit := Commit{ID: id, Message: message}
	// As in git, only the lines straight after the tree name parents.
	lines := strings.Split(headers, "\n")
	commit.Tree, lines = strings.TrimPrefix(lines[0], "tree "), lines[1:]
	for len(lines) > 0 && strings.HasPrefix(lines[0], "parent ") {
		commit.Parents = append(commit.Parents, strings.ToLower(strings.TrimPrefix(lines[0], "parent ")))
		lines = lines[1:]
	}
	for _, line := range lines {
		if strings.HasPrefix(line, "committer ") {
			date, _, _ := strings.Cut(strings.TrimSpace(line[strings.LastIndex(line, ">")+1:]), " ")
			seconds, _ := strconv.ParseInt(date, 10, 64) // git too takes a bad date for 1970
			commit.Time = time.Unix(seconds, 0)
			break
		}
	}
	return commit, nil
}

// Holds reports whether commit is tip or one of its ancestors.
func (m *Mirror) Holds(ctx context.Context, tip, commit string) (bool, error) {
	missing, err := m.Commits(ctx, commit, tip)
	return err == nil && len(missing) == 0, err
}

// Commits lists the commits that head holds and none of the others does, each before its parents.
// It reads only as far back as the histories differ.
func (m *Mirror) Commits(ctx context.Context, head string, others ...string) ([]Commit, error) {
	w := walk{objects: m.openObjects(), seen: map[string]*visit{}}
	defer w.objects.close()
	if err := errors.Join(w.mark(ctx, fromHead, head), w.mark(ctx, fromOthers, others...)); err != nil {
		return nil, err
	}
	// Like git, it goes a few commits further than it should need to, in case some have wrong dates.
	for spare := 5; spare > 0 && len(w.queue) > 0; {
		if w.settled() {
			spare--
		}
		if err := w.step(ctx); err != nil {
			return nil, err
		}
	}
	commits := w.appendOwn(nil, head)
	slices.Reverse(commits)
	return commits, nil
}

// side says which starting points of a walk lead to a commit.
type side int

const (
	fromHead side = 1 << iota
	fromOthers
	fromBoth = fromHead | fromOthers
)

// walk goes back through history, newest commit first, and passes each commit's side on to its parents.
type walk struct {
	objects *objects
	seen    map[string]*visit
	queue   []*visit // oldest first
	own     []*visit // those that only head led to when they left the queue
}

type visit struct {
	Commit
	side side
}

// mark adds a side to commits, and queues those to which it is new.
func (w *walk) mark(ctx context.Context, s side, ids ...string) error {
	for _, id := range ids {
		v := w.seen[id]
		if v == nil {
			commit, err := w.objects.commit(ctx, id)
			if err != nil {
				return err
			}
			v = &visit{Commit: commit}
			w.seen[id] = v
		}
		if v.side|s != v.side {
			v.side |= s
			at := sort.Search(len(w.queue), func(i int) bool { return !w.queue[i].Time.Before(v.Time) })
			w.queue = slices.Insert(w.queue, at, v)
		}
	}
	return nil
}

func (w *walk) step(ctx context.Context) error {
	newest := w.queue[len(w.queue)-1]
	w.queue = w.queue[:len(w.queue)-1]
	if newest.side == fromHead {
		w.own = append(w.own, newest)
	}
	return w.mark(ctx, newest.side, newest.Parents...)
}

// settled reports whether all that is left is shared history, and too old to lead to a commit that seems to be head's own.
func (w *walk) settled() bool {
	next := w.queue[len(w.queue)-1]
	unshared := func(v *visit) bool { return v.side != fromBoth }
	inDoubt := func(v *visit) bool { return v.side == fromHead && !v.Time.After(next.Time) }
	return !slices.ContainsFunc(w.queue, unshared) && !slices.ContainsFunc(w.own, inDoubt)
}

// appendOwn appends the commits from id back that only head leads to, each after its parents.
func (w *walk) appendOwn(commits []Commit, id string) []Commit {
	v := w.seen[id]
	if v == nil || v.side != fromHead {
		return commits
	}
	delete(w.seen, id)
	for _, parent := range v.Parents {
		commits = w.appendOwn(commits, parent)
	}
	return append(commits, v.Commit)
}
