# Puts the tree on $start, keeping ignored files, and begins to merge $merge if
# that is set. Prints the files in conflict. The arguments are files to copy
# from $checkout, or only to remove if that is empty.
forget
# Once a history has been rewritten, the agent's old branches and stash could bring back what was removed. The mirror has kept them.
if [ -n "$used" ]; then
	old=$(git for-each-ref --format='%(objectname)' refs/remotes "refs/heads/$branch" 2>/dev/null) || old=
	if [ -n "$old" ] && [ -n "$(git rev-list -1 $old --not "$start" "$base_tip" $remote_tip)" ]; then
		rm -rf .git/refs/heads .git/refs/stash .git/logs
	fi
fi
rm -rf .git/refs/remotes .git/refs/tags .git/refs/heads/hb ".git/refs/heads/$branch" .git/packed-refs .git/logs/HEAD ".git/logs/refs/heads/$branch"
cat "$tags" >.git/packed-refs
attach
{
	echo "update refs/heads/$branch $start"
	echo "update refs/remotes/origin/$base $base_tip"
	if [ -n "$remote_tip" ]; then
		echo "update refs/remotes/origin/$branch $remote_tip"
	else
		echo "delete refs/remotes/origin/$branch"
	fi
} | git update-ref --no-deref --stdin

if [ -f .git/index ] || [ -n "$used" ]; then
	index HEAD
	git read-tree --reset -u HEAD
	git clean -ffdq
	case $settings in *lfs*) git lfs checkout >&2 || : ;; esac # files whose download failed last time
else
	git read-tree --reset -u HEAD
fi

if [ -n "$merge" ]; then
	git merge -q --no-ff --no-commit --no-verify-signatures --allow-unrelated-histories "origin/$merge" >&2 || [ -f .git/MERGE_HEAD ]
	git diff-files -z --name-only --diff-filter=U --ignore-submodules
fi

for file; do
	[ -z "$(git --literal-pathspecs ls-files -- "$file")" ] || continue
	rm -rf "./$file"
	if [ -n "$checkout" ] && [ -e "$checkout/$file" ]; then
		mkdir -p "$(dirname "./$file")"
		cp -RLp "$checkout/$file" "./$file"
	fi
done
