package config

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"

	"hb/internal/git"
)

// readTree loads a committed file or folder into memory, under its path in the
// repository, with two git processes. `git archive` would need only one, but it
// leaves out what the repository marks export-ignore, as many do dot folders.
func readTree(ctx context.Context, repo git.Repo, commit, root string) (fstest.MapFS, error) {
	listing, err := repo.Run(ctx, "--literal-pathspecs", "ls-tree", "-r", "-z", "--long", commit, "--", root)
	if err != nil {
		return nil, err
	}

	files := fstest.MapFS{}
	tooLarge := make([]byte, MaxFileSize+1) // Source.Read refuses it by its size
	var wanted []*fstest.MapFile
	var ids strings.Builder
	for entry := range strings.SplitSeq(listing, "\x00") {
		details, name, _ := strings.Cut(entry, "\t")
		var mode, id string
		var size int
		if _, err := fmt.Sscanf(details, "%s blob %s %d", &mode, &id, &size); err != nil {
			continue // a submodule, or the end of the list
		}
		file := &fstest.MapFile{Data: tooLarge}
		files[name] = file
		if mode == "120000" {
			file.Mode = fs.ModeSymlink
		}
		if size <= MaxFileSize {
			file.Data = make([]byte, size)
			wanted = append(wanted, file)
			ids.WriteString(id + "\n")
		}
	}

	// Each answer is a line with the id, the contents and a newline.
	var out bytes.Buffer
	if err := repo.Stream(ctx, strings.NewReader(ids.String()), &out, "cat-file", "--batch=%(objectname)"); err != nil {
		return nil, err
	}
	for _, file := range wanted {
		if header, err := out.ReadString('\n'); err != nil || strings.HasSuffix(header, " missing\n") {
			return nil, fmt.Errorf("git cannot read a file in %s:%s: check the repository with `git fsck`", commit, root)
		}
		copy(file.Data, out.Next(len(file.Data)+1))
	}
	return files, nil
}
