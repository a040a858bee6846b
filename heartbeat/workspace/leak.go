package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"hb/internal/git"
	"hb/internal/redact"
)

// leak is a known secret in a commit.
type leak struct {
	secret redact.Secret
	place  place
}

// describe names the secret and its place. It is masked, as a file's name can be the secret.
func (s Site) describe(l leak) string {
	where := "the message or header"
	if l.place.file != "" {
		where = s.list([]string{l.place.file})
	}
	return s.Secrets.String(fmt.Sprintf("a commit holds a secret that hb knows: %s is in %s of commit %.7s", l.secret, where, l.place.commit))
}

// remedy is how a person can let the commit through, or "" if there is no way.
func (l leak) remedy() string {
	if l.secret.Copied {
		return "If the value is only a stand-in, put it on the base branch, as in `.env.example`, or replace it with `change-me` in the copied file"
	}
	return ""
}

// place is a section of a log with patches: a commit's header, or its change to one file.
type place struct{ commit, file string }

const commitHeading, fileHeading = "commit ", "diff --git "

// follow moves on to the section that line starts, if it starts one.
func (p *place) follow(line string) {
	if id, ok := strings.CutPrefix(line, commitHeading); ok {
		*p = place{commit: strings.TrimSpace(id)}
	} else if names, ok := strings.CutPrefix(line, fileHeading); ok {
		// Without renames, the line gives the same name twice.
		p.file = names[:max(0, len(names)/2-1)]
		if unquoted, err := strconv.Unquote(p.file); err == nil && p.file[0] == '"' {
			p.file = unquoted
		}
	}
}

// patchLog is a log with the changed lines, whose headings place can follow.
func patchLog(commits []string, options ...string) []string {
	options = append(options, "--patch", "--text", "--unified=0", "--no-prefix")
	return append([]string{"-c", "core.quotePath=false"}, log(commits, options...)...)
}

// findLeak passes over a value from a copied file if base holds it, since pushing it again gives nothing away.
func (s Site) findLeak(ctx context.Context, commits []string, base string) (*leak, error) {
	for {
		found, err := s.firstLeak(ctx, commits)
		if err != nil || found == nil || !found.secret.Copied {
			return found, err
		}
		if public, err := s.isCommitted(ctx, base, found.secret); err != nil || !public {
			return found, err
		}
		s.Secrets = s.Secrets.Without(found.secret) // s is a copy, so the value is still masked
	}
}

// isCommitted reports whether a file of the commit holds the whole secret.
func (s Site) isCommitted(ctx context.Context, commit string, secret redact.Secret) (bool, error) {
	// Git searches line by line, and two keys can have a line in common. So it only narrows down the files.
	spellings := secret.Spellings()
	var lines, files strings.Builder
	for _, spelling := range spellings {
		longest := slices.MaxFunc(strings.Split(spelling, "\n"), func(a, b string) int { return len(a) - len(b) })
		lines.WriteString(longest + "\n")
	}
	// The lines go by stdin, as other users can read a command's arguments.
	err := s.mirror().Stream(ctx, strings.NewReader(lines.String()), &files, "grep", "-z", "-l", "-F", "-f", "-", commit)
	if git.Exited(err, 1) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, file := range fields(files.String()) {
		text, err := s.mirror().Run(ctx, "cat-file", "blob", file)
		if err != nil {
			return false, err
		}
		text = strings.ReplaceAll(text, "\r\n", "\n")
		if slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) }) {
			return true, nil
		}
	}
	return false, nil
}

// firstLeak searches the commits' headers, messages, file names, added lines and LFS objects.
func (s Site) firstLeak(ctx context.Context, commits []string) (*leak, error) {
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- s.mirror().Stream(ctx, nil, w, patchLog(commits, "--format=raw")...)
		_ = w.Close()
	}()
	found, err := s.findLeakInPatch(r)
	_, _ = io.Copy(io.Discard, r)
	err = cmp.Or(<-done, err)
	if found != nil || err != nil {
		return found, err
	}
	return s.findLeakInLFS(ctx, commits)
}

func (s Site) findLeakInPatch(patch io.Reader) (*leak, error) {
	const longestHeading = 64 << 10
	a := additions{patch: bufio.NewReaderSize(patch, longestHeading)}
	for a.nextSection() {
		secret, err := s.Secrets.Find(&a)
		if err != nil {
			return nil, err
		}
		if secret != nil {
			return &leak{*secret, a.place}, nil
		}
	}
	return nil, nil
}

// additions reads a patch, one section at a time, without the old text in it, which is
// public already, and without the plus signs, which would break up a secret of several lines.
type additions struct {
	patch         *bufio.Reader
	place         place
	rest          []byte
	midLine, skip bool
}

// nextSection reads the next heading, and reports false at the end of the patch.
func (a *additions) nextSection() bool {
	heading, err := a.patch.ReadSlice('\n')
	a.place.follow(string(heading))
	a.rest, a.midLine, a.skip = heading, err != nil, false
	return len(heading) > 0
}

func (a *additions) atHeading() bool {
	next, _ := a.patch.Peek(len(fileHeading)) // the read that follows meets any error again
	return !a.midLine && (bytes.HasPrefix(next, []byte(commitHeading)) || bytes.HasPrefix(next, []byte(fileHeading)))
}

// Read returns io.EOF at the end of the section.
func (a *additions) Read(p []byte) (int, error) {
	for len(a.rest) == 0 {
		if a.atHeading() {
			return 0, io.EOF
		}
		part, err := a.patch.ReadSlice('\n')
		if len(part) == 0 {
			return 0, err
		}
		if !a.midLine {
			a.skip = part[0] == '-' || part[0] == '@'
			part = bytes.TrimPrefix(part, []byte("+"))
		}
		a.midLine = err != nil
		if !a.skip {
			a.rest = part
		}
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}
