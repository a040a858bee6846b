# Runs before repair.sh: goes into the submodule $module.
if [ "$(cd "./$module" 2>/dev/null && pwd -P)" != "$(pwd -P)/$module" ] || { [ "$0" != prepare ] && [ -z "$(ls -A "./$module")" ]; }; then
	echo "$taken"
	exit
fi
cd "./$module" || exit
# `git submodule` keeps the repository elsewhere, and leaves a file that names it.
if [ -f .git ]; then
	elsewhere=$(sed -n 's/^gitdir: //p' .git)
	if [ -d "$elsewhere/objects" ]; then rm .git && mv "$elsewhere" .git; fi
fi
