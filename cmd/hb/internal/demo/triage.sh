# The drafts of the playground's inbox. The prompt is on standard input, as JSON.
case $(grep -o '\\nTitle: [^\\]*' | sed -n '1s/^.nTitle: //p') in
'Are prices in cents or dollars?')
	tr -d '\n' <<-'JSON'
		{"outcome": "done", "action": "comment", "labels": ["question"],
		"summary": "A question that the code answers: `total()` adds up each item's `cents` and converts nothing. The README does not say so.",
		"reply": "Prices are whole cents, so a mug for $12.50 is:\n\n```js\n{ name: \"Mug\", cents: 1250 }\n```\n\n`total()` returns cents too. Divide by 100 only where you show the price."}
	JSON
	;;
'Checkout crashes when the cart is empty')
	tr -d '\n' <<-'JSON'
		{"outcome": "done", "action": "close", "labels": ["duplicate"],
		"summary": "The same fault as #3: `reduce` in `server/cart.js` has no starting value, so it throws on an empty list. The stack trace adds nothing new.",
		"reply": "Thanks for the stack trace. This is the same crash as #3, so I am closing it in favour of that one. Subscribe there to hear when it is fixed."}
	JSON
	;;
'Add discount codes')
	tr -d '\n' <<-'JSON'
		{"outcome": "done", "action": "request_changes", "labels": ["enhancement"],
		"summary": "A small, useful change, but a mistyped code makes the total `NaN`, and a valid one can leave a fraction of a cent. It touches nothing else.",
		"reply": "Thanks, discount codes would be good to have. This needs a little more work before it can handle real orders.",
		"points": [
		{"severity": "blocker", "file": "server/discount.js", "line": 6,
		"comment": "An unknown code makes the total `NaN`. Treat it as no discount, or refuse it.",
		"evidence": "`codes[\"WELCOME1\"]` is `undefined`, and `1 - undefined / 100` is `NaN`."},
		{"severity": "major", "file": "server/discount.js", "line": 7,
		"comment": "Round the result with `Math.round`: amounts are whole cents everywhere else.",
		"evidence": "999 cents with `SPRING25` comes to 749.25."},
		{"severity": "minor", "file": "server/cart.js", "line": 2,
		"comment": "`total()` throws on an empty cart (#3), so `discounted([], code)` does too. A starting value of 0 here would fix both.",
		"evidence": "`reduce` is called with no initial value."}]}
	JSON
	;;
esac
