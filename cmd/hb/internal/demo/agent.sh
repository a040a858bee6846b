#!/bin/sh
# The demo's stand-in for a coding agent. Like any program behind the command
# harness, it gets the prompt on standard input and prints its result last.
set -eu
prompt=$(cat)
title=$(printf '%s\n' "$prompt" | sed -n 's/^Title: //p' | sed -n 1p)

told() { case $prompt in *"$1"*) ;; *) return 1 ;; esac }

# finish OUTCOME SUMMARY [MORE JSON]
finish() {
	printf '{"outcome": "%s", "summary": "%s", "usd": 0%s}' "$1" "$2" "${3:+, $3}" | tr -d '\n'
	echo
	exit
}

# deliver SUBJECT SUMMARY
# It answers each open review thread with the summary. Only new work names the pull request.
deliver() {
	git add -A
	git commit -q --allow-empty -m "$1"
	replies=
	for thread in $(printf '%s\n' "$prompt" | sed -n 's/^### Unresolved thread \([^ ]*\).*/\1/p'); do
		replies="${replies:+$replies, }{\"thread\": \"$thread\", \"text\": \"$2\", \"fixed\": true}"
	done
	case $HB_REASON in
	mend | feedback | checks | conflict) finish 'done' "$2" "\"replies\": [$replies]" ;;
	*) finish 'done' "$2" "\"title\": \"$1\"" ;;
	esac
}

if told 'A person must approve a plan'; then
	finish plan 'The scripted agent has a plan.' '"plan": "Add a note on this issue under `notes/`."'
fi

# write FILE LINE SUBJECT SUMMARY
write() {
	printf '%s\n' "$2" >>"$1"
	deliver "$3" "$4"
}

case $HB_REASON:$title in
'new:Sell gift cards')
	finish split 'This needs three pull requests.' '"subtasks": [
		{"title": "Store gift card balances", "body": "Keep a balance for each code.", "persona": "backend"},
		{"title": "Pay with a gift card", "body": "Take the balance off the total.", "persona": "backend", "after": [1]},
		{"title": "Add a gift card page", "body": "Let customers buy one.", "persona": "frontend"}]'
	;;
'new:Store gift card balances') finish escalate 'One decision is not mine.' '"question": "Do balances expire?"' ;;
'consulted:Store gift card balances') finish 'done' 'They never expire.' ;;
'answered:Store gift card balances')
	finish plan 'This holds money, so here is a plan first.' '"plan": "Keep a balance in cents for each code, in `server/gift.js`."'
	;;
'approved:Store gift card balances')
	write server/gift.js 'export const balances = new Map();' 'Store gift card balances' 'Each code has a balance, which never expires.'
	;;
'new:Pay with a gift card')
	write server/gift.js 'export const due = (total, code) => Math.max(0, total - (balances.get(code) ?? 0));' 'Pay with a gift card' 'What is due never goes below 0.'
	;;
'new:Add a gift card page') write web/gift.html '<h1>Gift cards</h1>' 'Add a gift card page' 'It is `web/gift.html`.' ;;
'feedback:Add a gift card page') write web/gift.html '<p>They never expire.</p>' 'Say that gift cards never expire' 'The page says so now.' ;;
'checks:Add a gift card page') write web/gift.html '<title>Gift cards</title>' 'Give the page a title' 'The lint check wanted one.' ;;
'sub-issues:Sell gift cards') finish 'done' 'All three parts are merged, and together they meet the request.' ;;
esac

if [ "$HB_REASON" = review ]; then
	line=$(grep -ns 'orders over $5<' web/index.html | cut -d: -f1)
	if [ -n "$line" ]; then
		finish 'done' 'The amount is wrong, so it goes back.' '"points": [
			{"severity": "major", "file": "web/index.html", "line": '"$line"', "comment": "This says $5. The issue settled on $50."}]'
	fi
	finish 'done' 'The scripted agent has nothing to raise. A real one would read the change and run the tests.'
fi

if told 'You have read access.'; then
	if [ "$HB_REASON" != consulted ] && grep -qs '^default: true' ".hb/personas/$HB_PERSONA/config.yaml"; then
		case $title in
		*[Pp]age* | *[Ff]ooter* | *[Hh]eader* | *[Bb]utton* | *[Bb]anner*) to=frontend ;;
		*) to=backend ;;
		esac
		finish route "By its title, this is work for $to." "\"persona\": \"$to\""
	fi
	case $title in
	'Which currencies do we support?') finish 'done' 'Only one: `server/cart.js` adds up cents and knows no currency. Euros would be new work.' ;;
	*) finish 'done' 'The scripted agent has read the issue. A real one would answer it here.' ;;
	esac
fi

case $HB_REASON:$title in
'new:An empty cart crashes checkout')
	cat >server/cart.js <<-'JS'
		export function total(items) {
		  return items.reduce((sum, item) => sum + item.cents, 0);
		}
	JS
	deliver 'Total an empty cart as 0' '`reduce` had no starting value, so it threw on an empty list. It now starts from 0.'
	;;
'new:Announce free shipping')
	finish blocked 'The banner needs an amount.' '"question": "From what amount is shipping free? I suggest $50."'
	;;
'replied:Announce free shipping')
	echo '<p class="banner">Free shipping on orders over $5</p>' >>web/index.html # a slip, for the reviewer to find
	deliver 'Add a free shipping banner' 'The home page now announces free shipping.'
	;;
'mend:Announce free shipping')
	page=$(sed 's/over $5</over $50</' web/index.html)
	printf '%s\n' "$page" >web/index.html
	deliver 'Correct the amount' 'It says $50 now.'
	;;
esac

note=notes/issue-$HB_ISSUE.md
mkdir -p notes
printf '%s\n' "- $HB_PERSONA ($HB_REASON): $title" >>"$note"
deliver "Add a note on issue $HB_ISSUE" "The scripted agent wrote \`$note\`. A real one would do what the issue asks."
