# Prints a commit that holds all that was done in a submodule (its files, its
# branches and its stash) and a pack. If nothing was, it prints only $taken.
head=$(commit HEAD) || head=
pin=$(commit "$taken") || pin=
index "${head:---empty}"
cp -p .git/index .git/info/index
export GIT_INDEX_FILE="$GIT_DIR/info/index"
unnest
git add -A
tree=$(git write-tree)

# unpublished succeeds if a commit is the agent's own.
unpublished() { [ -n "$(git rev-list -1 "$1" --not --remotes --tags $pin)" ]; }
others=
for tip in $(git for-each-ref --format='%(objectname)' refs/heads refs/stash); do
	if [ "$tip" != "$head" ] && unpublished "$tip"; then others="$others -p $tip"; fi
done
if [ -z "$head" ] || [ -n "$others" ] || [ "$tree" != "$(git rev-parse "$head^{tree}")" ]; then
	head=$(git commit-tree ${head:+-p "$head"} $others -m "Save uncommitted changes" "$tree")
elif ! unpublished "$head"; then
	echo "$taken"
	exit
fi
# The agent may have pinned this very commit, so a new one stands for it.
if [ "$head" = "$taken" ]; then head=$(git commit-tree -p "$head" -m "Save the submodule" "$tree"); fi
echo "$head"
echo "$head" | git pack-objects -q --revs --local --stdout
