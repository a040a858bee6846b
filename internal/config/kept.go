package config

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"hb/internal/git"
	"hb/internal/state"
)

// A keptLimit is one that `hb config set` lowered. Committing or stashing the
// change on another branch takes it out of the files in force, and the old
// limit would come back. So the checkout keeps it, in git's own folder, where
// no branch can write, until the change is merged or thrown away.
type keptLimit struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Was   string `json:"was"`   // the value on the default branch
	Since string `json:"since"` // that branch's commit at the time
}

// Keep records which of these settings are now lower on disk than on the default branch. The source is Locate's.
func Keep(ctx context.Context, src Source, changed []Setting) error {
	if src.base == "" {
		return nil
	}
	repo, file := git.Repo{Dir: src.Checkout}, keptFile(ctx, src.Checkout)
	since, err := repo.Run(ctx, "rev-parse", "--verify", "--quiet", src.base)
	if git.Exited(err, 1) { // nothing is committed yet
		return nil
	} else if err != nil {
		return err
	}
	before, _ := state.Load[[]keptLimit](file) // a damaged file is replaced
	kept := slices.Clone(before)
	committed, onDisk := settingsAt(ctx, repo, since), fileSettings(OnDisk(src.Checkout))
	for _, s := range changed {
		kept = slices.DeleteFunc(kept, func(k keptLimit) bool { return k.Key == s.Key })
		k := keptLimit{Key: s.Key, Value: onDisk.text(s.Key), Was: committed.text(s.Key), Since: since}
		if isLimit(k.Key) && magnitude(k.Value) < magnitude(k.Was) {
			kept = append(kept, k)
		}
	}
	if slices.Equal(before, kept) {
		return nil
	}
	return state.Save(file, kept)
}

func isLimit(key string) bool {
	return strings.Contains(key, "limits.") && key != "limits.lease" || key == "triage.enabled"
}

// magnitude orders the values of one limit. Off is less than on.
func magnitude(text string) float64 {
	if duration, err := time.ParseDuration(text); err == nil {
		return float64(duration)
	}
	if text == "true" {
		return 1
	}
	number, _ := strconv.ParseFloat(text, 64) // false is zero
	return number
}

func keptFile(ctx context.Context, checkout string) string {
	dir := filepath.Join(checkout, ".git")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		if linked, err := (git.Repo{Dir: checkout}).Run(ctx, "rev-parse", "--absolute-git-dir"); err == nil {
			dir = linked
		}
	}
	return filepath.Join(dir, "hb-limits.json")
}

// withKept adds the kept limits whose old value is back in the file, and forgets those that have ended.
// It runs git only if there are such limits.
func (s Source) withKept(ctx context.Context) (Source, error) {
	file := keptFile(ctx, s.Checkout)
	all, err := state.Load[[]keptLimit](file)
	if err != nil || len(all) == 0 {
		return s, err
	}
	inForce := fileSettings(s)
	var remaining []keptLimit
	for _, k := range all {
		if inForce.text(k.Key) == k.Was {
			if k.ended(ctx, s) {
				continue
			}
			s.kept = append(s.kept, k)
			s.Notes = append(s.Notes, fmt.Sprintf("%s stays at %s, as you set it, until that change is merged or dropped. To undo it: hb config set %[1]s %[3]s", k.Key, k.Value, k.Was))
		}
		remaining = append(remaining, k)
	}
	if len(remaining) < len(all) && ctx.Err() == nil {
		_ = state.Save(file, remaining) // otherwise the next command finds the same
	}
	return s, nil
}

// ended reports whether the default branch has had another value since, or no unmerged work holds this one.
// If git cannot say, the lower limit stays.
func (k keptLimit) ended(ctx context.Context, src Source) bool {
	repo := git.Repo{Dir: src.Checkout}
	merged, err := valuesIn(ctx, repo, k.Key, src.base, "--not", k.Since)
	if err == nil && slices.ContainsFunc(merged, func(value string) bool { return value != k.Was }) {
		return true
	}
	if fileSettings(OnDisk(src.Checkout)).text(k.Key) == k.Value {
		return false
	}
	unmerged, err := valuesIn(ctx, repo, k.Key, "HEAD", "--branches", "--glob=refs/stash*", "--not", src.base)
	return err == nil && !slices.Contains(unmerged, k.Value)
}

// valuesIn returns a key's value in each of the chosen commits that changes the config.
func valuesIn(ctx context.Context, repo git.Repo, key string, revisions ...string) ([]string, error) {
	commits, err := repo.Run(ctx, slices.Concat([]string{"rev-list"}, revisions, []string{"--", path.Join(DirName, FileName)})...)
	var values []string
	for commit := range strings.FieldsSeq(commits) {
		values = append(values, settingsAt(ctx, repo, commit).text(key))
	}
	return values, err
}

// settingsAt is empty if the commit has no config.
func settingsAt(ctx context.Context, repo git.Repo, commit string) settingList {
	text, err := repo.Run(ctx, "cat-file", "blob", commit+":"+path.Join(DirName, FileName))
	if err != nil {
		return nil
	}
	return fileSettings(Source{}.holding(text))
}

type settingList []Setting

// fileSettings are a config's own values and the defaults, with no variable applied. A broken file has none.
func fileSettings(src Source) settingList {
	text, err := src.Read(FileName)
	l := lister{Decoder: &Decoder{}, top: defaults()}
	if err != nil || !l.Decode(text, &l.top) {
		return nil
	}
	return l.list()
}

func (l settingList) text(key string) string {
	i := slices.IndexFunc(l, func(s Setting) bool { return s.Key == key })
	if i < 0 {
		return ""
	}
	return l[i].Text
}
