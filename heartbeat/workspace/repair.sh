# Runs before every script: makes .git a repository with hb's settings and none
# of the agent's. Standard input is the new info/exclude.
set -eu

export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD" GIT_NO_REPLACE_OBJECTS=1 GIT_CONFIG_COUNT=0
setting() {
	export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
	GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}
setting core.hooksPath /dev/null
setting core.fsmonitor false
setting core.quotePath false
setting core.safecrlf false
setting core.sparseCheckout false
setting checkout.workers 0
setting rerere.enabled false
setting submodule.recurse false

# The agent may have taken its own permissions away. Git would pass over such a folder with only a warning.
case $0 in prepare | collect | keep)
	find . -type d ! -perm -700 -exec chmod u+rwx {} \; -o -type f ! -perm -400 -exec chmod u+rw {} +
esac

for dir in .git .git/objects .git/refs; do
	if [ -L $dir ] || [ -f $dir ]; then rm -f $dir; fi
done
# The hooks that setup installs last for one session. They run for the agent, and never for these scripts.
hooks=
if [ "$0" = prepare ] || [ -L .git/hooks ] || [ ! -d .git/hooks ]; then rm -rf .git/hooks; fi
if [ "$0" != prepare ] && [ -f .git/config ]; then
	hooks=$(grep -ai '^[[:space:]]*hookspath[[:space:]]*=[^\\]*$' .git/config) || :
fi
if [ -d .git ]; then
	if [ -e .git/info/sparse-checkout ] && [ "$0" = prepare ]; then rm -f .git/index; fi
	# Nothing else runs here now, so every lock is stale.
	rm -rf .git/config .git/config.worktree .git/commondir .git/shallow .git/info .git/objects/info .git/*.lock
	for dir in .git/refs .git/logs; do
		if [ -d $dir ]; then find $dir -name '*.lock' -exec rm -rf {} +; fi
	done
fi
mkdir -p .git/objects/info .git/refs .git/info .git/hooks
cat >.git/info/exclude
printf '%s\n' "$objects" >.git/objects/info/alternates
printf '%s\n' '[core]' 'repositoryformatversion = 0' 'bare = false' 'fsmonitor = false' "$hooks" \
	'[gc]' 'auto = 0' '[maintenance]' 'auto = false' \
	'[commit]' 'gpgSign = false' '[tag]' 'gpgSign = false' "$identity" "$settings" >.git/config

attach() {
	rm -rf .git/HEAD
	printf 'ref: refs/heads/%s\n' "$branch" >.git/HEAD
}
[ -f .git/HEAD ] && git rev-parse --git-dir >/dev/null 2>&1 || attach

# forget ends a merge, rebase or the like, and leaves the files as they are.
forget() {
	rm -rf .git/MERGE_* .git/AUTO_MERGE .git/*_HEAD .git/SQUASH_MSG .git/BISECT_* \
		.git/rebase-merge .git/rebase-apply .git/sequencer
}

# index builds the index from a commit, if it is missing or damaged.
index() {
	if [ ! -f .git/index ] || ! git ls-files -- .git >/dev/null 2>&1; then
		rm -rf .git/index
		git read-tree "$1"
	fi
}

commit() { git rev-parse -q --verify "$1^{commit}" 2>/dev/null; }

# unnest turns untracked repositories inside the tree into plain files. Git
# would record only a commit id that nobody else has.
unnest() {
	while git ls-files -z --others --exclude-standard | tr '\0' '\n' | grep '/$' >.git/info/links; do
		while IFS= read -r dir; do mv "./$dir/.git" "$(mktemp -d .git/nested.XXXXXX)"; done <.git/info/links
	done
}

# modified prints a line for each tracked file that differs from the index: a
# hash of what it holds, then its index entry. .git/rewritten keeps the lines of
# the files that setup or verify changed, which are nobody's work.
modified() {
	git ls-files --modified --format='%(objectmode) %(objectname) %(stage)%x09%(path)' | while IFS= read -r entry; do
		file=./${entry#*	}
		if [ "${file#./\"}" != "$file" ] || [ -L "$file" ]; then
			: # a quoted name or a link always counts as work
		elif [ -f "$file" ]; then
			printf '%s %s\n' "$(git hash-object --no-filters "$file")" "$entry"
		elif [ ! -e "$file" ]; then
			printf 'gone %s\n' "$entry"
		fi
	done
}
for list in .git/rewritten .git/edited; do
	if [ -L $list ] || [ ! -f $list ] || [ "$0" = prepare ]; then rm -rf $list && : >$list; fi
done
