# Brings the agent's work onto the branch. Prints a line with its last commit and
# any that lie beside the branch, and then, unless that line is $taken, a pack.
# It can be killed and run again.
holds() { git merge-base --is-ancestor "$2" "$1"; }
related() { [ "$1" = "$taken" ] || git merge-base "$1" "$taken" >/dev/null 2>&1; }

# began_on_branch succeeds if the branch that is checked out was made from the issue's, as that is now.
began_on_branch() {
	log=.git/logs/$(git symbolic-ref -q HEAD) && [ -f "$log" ] && holds "$(sed 1q "$log" | cut -d' ' -f2)" "$tip"
}

# swept prints the old entry of each file that setup changed, and that `git commit -a` then took along with
# the agent's own. A commit that holds only such files is taken to be meant.
swept() {
	cut -f2- .git/rewritten >.git/info/changed
	while read -r hash entry; do
		file=${entry#*	}
		staged=$(git rev-parse -q --verify ":0:$file") || staged=gone
		held=$(git hash-object --no-filters "./$file" 2>/dev/null) || held=gone
		[ "$staged $held" = "$hash $hash" ] || continue
		by=$(git rev-list -1 "$head" "^$taken" -- ":(literal)$file")
		if [ -z "$by" ] || git diff-tree -r --name-only --no-commit-id "$by" | grep -qvxFf .git/info/changed; then printf '%s\n' "$entry"; fi
	done <.git/rewritten
}

stage() {
	set -- .
	git ls-files -z --stage | tr '\0' '\n' | sed -n 's/^160000 [^	]*	//p' >.git/info/links
	while IFS= read -r dir; do
		if [ -e "./$dir/.git" ] && ! git config -f .gitmodules --fixed-value --get-regexp '\.path$' "$dir" >/dev/null 2>&1; then
			git update-index --force-remove -- "$dir"
		else
			set -- "$@" ":(exclude,literal)$dir" # git would obey a submodule's own settings
		fi
	done <.git/info/links
	unnest
	# A file that holds just what was committed is no work, even if git would now store its line endings otherwise.
	rewritten=$(modified | awk 'FILENAME == ARGV[1] { known[$0]; next } $0 in known || $1 == $3' .git/rewritten - | cut -d' ' -f2-)
	rewritten=$(printf '%s\n' "$rewritten" "$(swept)" | sed '/^$/d')
	git add -A -- "$@"
	if [ -n "$rewritten" ]; then printf '%s\n' "$rewritten" | git update-index --replace --index-info; fi
}

# close_worktrees turns each second worktree into a branch, with its files as they are.
close_worktrees() {
	for meta in "$GIT_DIR"/worktrees/*; do
		at=$(GIT_DIR=$meta commit HEAD) || continue
		dir=$(sed 's,/\.git$,,' "$meta/gitdir") || dir=
		if [ -f "$dir/.git" ]; then
			rm -f "$meta/index" "$meta"/*.lock
			tree=$(cd "$dir" && export GIT_DIR="$meta" GIT_WORK_TREE="$dir" && git read-tree HEAD && git add -A && git write-tree)
			if [ "$tree" != "$(git rev-parse "$at^{tree}")" ]; then at=$(git commit-tree -p "$at" -m "Save a second worktree" "$tree"); fi
		fi
		git update-ref "refs/heads/worktree-$(printf %.7s "$at")" "$at"
		case $dir in "$PWD"/?*)
			if [ -f "$dir/.git" ]; then git update-index --force-remove -- "${dir#"$PWD"/}" && rm -rf "$dir"; fi
		esac
	done
	rm -rf .git/worktrees
}

# strays prints the agent's commits that the branch does not hold: on its own branches and tags, in the stash, or left on a detached HEAD.
strays() {
	{
		git for-each-ref --format='%(objectname)' refs/heads
		if [ -f .git/logs/refs/stash ]; then cut -d' ' -f2 .git/logs/refs/stash; fi
		if [ -d .git/refs/tags ]; then find .git/refs/tags -type f -exec cat {} +; fi
		if [ -f .git/logs/HEAD ]; then sed -n 's/.*	checkout: moving from \([0-9a-f]\{40\}\) to .*/\1/p' .git/logs/HEAD; fi
	} | sort -u | while read -r id; do
		if [ "$id" != "$head" ] && ! grep -qs "^$id refs/tags/" .git/packed-refs; then
			git rev-list -1 "$id" --not "$head" "$taken" --remotes 2>/dev/null || :
		fi
	done
}

finish() {
	set -- "$head" $(strays)
	echo "$*"
	if [ "$*" != "$taken" ]; then
		printf '%s\n' "$@" "^$taken" | git pack-objects -q --revs --local --stdout
	fi
	exit
}

# save commits the files as they are, on top of $head.
save() {
	conflicts=$(git ls-files --unmerged)
	other=$(commit MERGE_HEAD) || other=
	if [ -n "$other" ] && holds "$head" "$other"; then other=; fi
	# A copy of the index keeps the conflicts on record until the commit is made.
	cp -p .git/index .git/info/index
	export GIT_INDEX_FILE="$GIT_DIR/info/index"
	stage
	tree=$(git write-tree)
	unset GIT_INDEX_FILE

	subject=$title
	if [ -n "$other" ]; then
		subject=$(sed 1q .git/MERGE_MSG 2>/dev/null) || subject=Merge
		# A conflict that hb left and nobody touched is not work.
		if [ -n "$conflicts" ] && [ "$head $tip" = "$taken $taken" ] && [ "$tree" = "$(git rev-parse -q --verify AUTO_MERGE)" ]; then
			finish
		fi
	elif [ -n "$conflicts" ]; then
		subject=$interrupted
	fi
	if [ -n "$other" ] || [ "$tree" != "$(git rev-parse "$head^{tree}")" ]; then
		head=$(git commit-tree -p "$head" ${other:+-p "$other"} -m "$subject" "$tree")
		git update-ref HEAD "$head"
	fi
	mv .git/info/index .git/index
	forget
}

if ! tip=$(commit "refs/heads/$branch") || ! related "$tip"; then tip=$taken; fi
if ! head=$(commit HEAD) || ! related "$head"; then
	# .git was deleted or replaced, so only the files count.
	head=$tip
	rm -rf .git/index ".git/refs/heads/$branch"
	forget
	attach
	git update-ref HEAD "$head"
fi
index "$head"
if [ -d .git/worktrees ]; then close_worktrees; fi
save

if [ "$(git symbolic-ref -q HEAD)" != "refs/heads/$branch" ]; then
	if holds "$head" "$tip" && { [ "$tip" = "$taken" ] || ! holds "origin/$base" "$head" 2>/dev/null; }; then
		: # the agent went on from the branch under another name
	elif holds "$tip" "$head" || holds "origin/$base" "$head" 2>/dev/null; then
		# It was only looking at older code.
		git checkout -q -f --detach "$tip"
		head=$tip
	elif began_on_branch; then
		: # and then it rewrote the branch's commits, which a merge would bring back
	else
		git checkout -q -f --detach "$head"
		git merge -q --no-ff --no-commit --no-verify-signatures -m "Merge $branch" "$tip" >&2 || [ -f .git/MERGE_HEAD ]
		save
	fi
	git update-ref --no-deref "refs/heads/$branch" "$head"
	git symbolic-ref HEAD "refs/heads/$branch"
fi

finish
