# The demo's own board. agent.sh knows these issues by their titles.
repo: acme/shop
users: {teammate: write} # you are owner, and any other login is an outsider
fields:
  Status: [Todo, In Progress, In Review, Done]
  Priority: [Urgent, High, Medium, Low]
files:
  README.md: |
    # shop

    A very small shop. `server/` is the API and `web/` is the page.
  server/cart.js: |
    export function total(items) {
      return items.map((item) => item.cents).reduce((sum, cents) => sum + cents);
    }
  web/index.html: |
    <!doctype html>
    <title>Acme</title>
    <h1>Acme</h1>
issues:
  - title: Which currencies do we support?
    body: A customer wants to pay in euros. Can they?
    labels: [ceo]
    status: Todo
    priority: Low
  - title: Announce free shipping
    body: Put a banner on the home page for orders over a certain amount. Ask me for the amount first.
    labels: [frontend]
    status: Todo
    priority: High
  - title: An empty cart crashes checkout
    body: "`total([])` throws a TypeError. It should return 0."
    status: Todo
    priority: Urgent
  - title: Sell gift cards
    body: Customers should be able to buy a gift card, and pay with one.
    status: Todo
    priority: Medium
