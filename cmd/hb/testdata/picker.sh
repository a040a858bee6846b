# What a cron script would do in hb's place: print the most urgent ready issue, or "idle".
# It filters on the server, and asks by priority when one page does not hold all that is ready.
# With the argument "unfiltered" it reads the whole board, as it must where there is no --query.
set -eu
list() { gh project item-list 1 --owner acme --format json "$@"; }
ready='is:issue is:open status:Todo,"In Progress" -label:agent-blocked'
best='if .totalCount > (.items | length) and $whole then "more" else
  [.items[] | select((.status == "Todo" or .status == "In Progress") and (.labels // [] | index("agent-blocked") | not))]
  | sort_by({Urgent: 0, High: 1, Low: 2}[.priority // ""] // 3) | .[0].content.number // "idle" end'

if [ "${1-}" = unfiltered ]; then
  list --limit 1000000 | jq -r --argjson whole true "$best"
  exit
fi
pick=$(list --limit 100 --query "$ready" | jq -r --argjson whole true "$best")
if [ "$pick" = more ]; then
  for priority in priority:Urgent priority:High priority:Low no:priority; do
    pick=$(list --limit 1 --query "$ready $priority" | jq -r --argjson whole false "$best")
    [ "$pick" = idle ] || break
  done
fi
echo "$pick"
