# Brings all of the agent's work onto the branch. Prints its last commit and
# then, unless that is $taken, a pack. It can be killed and run again.
holds() { git merge-base --is-ancestor "$2" "$1"; }
related() { [ "$1" = "$taken" ] || git merge-base "$1" "$taken" >/dev/null 2>&1; }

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
	rewritten=
	if [ -s .git/rewritten ]; then rewritten=$(modified | grep -axFf .git/rewritten | cut -d' ' -f2-); fi
	git add -A -- "$@"
	if [ -n "$rewritten" ]; then printf '%s\n' "$rewritten" | git update-index --replace --index-info; fi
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

	subject="Save uncommitted changes"
	if [ -n "$other" ]; then
		subject=$(sed 1q .git/MERGE_MSG 2>/dev/null) || subject=Merge
		# A conflict that hb left and nobody touched is not work.
		if [ -n "$conflicts" ] && [ "$head $tip" = "$taken $taken" ] && [ "$tree" = "$(git rev-parse -q --verify AUTO_MERGE)" ]; then
			echo "$taken"
			exit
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
save

if [ "$(git symbolic-ref -q HEAD)" != "refs/heads/$branch" ]; then
	if holds "$head" "$tip" && { [ "$tip" = "$taken" ] || ! holds "origin/$base" "$head" 2>/dev/null; }; then
		: # the agent went on from the branch under another name
	elif holds "$tip" "$head" || holds "origin/$base" "$head" 2>/dev/null; then
		# It was only looking at older code.
		git checkout -q -f --detach "$tip"
		head=$tip
	else
		git checkout -q -f --detach "$head"
		git merge -q --no-ff --no-commit --no-verify-signatures -m "Merge $branch" "$tip" >&2 || [ -f .git/MERGE_HEAD ]
		save
	fi
	git update-ref --no-deref "refs/heads/$branch" "$head"
	git symbolic-ref HEAD "refs/heads/$branch"
fi

echo "$head"
if [ "$head" != "$taken" ]; then
	printf '%s\n' "$head" "^$taken" | git pack-objects -q --revs --local --stdout
fi
