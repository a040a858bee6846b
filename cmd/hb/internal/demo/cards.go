package demo

import (
	"context"
	_ "embed"
	"errors"
	"os"

	"hb/internal/sim/model"
)

//go:embed triage.sh
var triageScript []byte

// cardLabels are those that triage.sh proposes.
func cardLabels() []string { return []string{"duplicate", "enhancement", "question"} }

const discountCode = `import { total } from "./cart.js";

const codes = { WELCOME10: 10, SPRING25: 25 };

export function discounted(items, code) {
  const percent = codes[code];
  return total(items) * (1 - percent / 100);
}
`

// HasCards reports whether the inbox starts with cards, which are about the demo's own board.
func (o Options) HasCards() bool { return o.Serve && o.Board == "" }

// fillInbox lets outsiders open three items, and runs a beat on each. Only these
// beats have triage on, and they find a script where Claude Code would be.
func (p *Playground) fillInbox(ctx context.Context) error {
	dir := p.path("home", "triage")
	if err := errors.Join(
		os.Mkdir(dir, 0o700), os.WriteFile(dir+"/triage.sh", triageScript, 0o600),
		os.WriteFile(dir+"/claude", []byte(model.StandIn(dir+"/triage.sh")), 0o700),
	); err != nil {
		return err
	}
	scripted := *p
	scripted.Harness = "" // so that nothing of the user's login is passed on
	env := append(scripted.environ(), "PATH="+dir+":"+os.Getenv("PATH"), "HB_TRIAGE_ENABLED=true", "HB_TRIAGE_SINCE=30m")

	// triage.sh knows these by their titles.
	for _, act := range [][]string{
		{"new-shopkeeper", "open", "Are prices in cents or dollars?",
			"I added a mug with `{ name: \"Mug\", cents: 12.5 }`, and the total is 12.5 where I expected $12.50. Which unit does `total()` work in?"},
		{"late-shopper", "open", "Checkout crashes when the cart is empty",
			"I removed my last item and pressed Checkout:\n\n```\nTypeError: Reduce of empty array with no initial value\n    at total (server/cart.js:2)\n```\n\nIt happens every time."},
		{"coupon-fan", "push", "coupon-fan:discounts", "server/discount.js", discountCode},
		{"coupon-fan", "pull", "coupon-fan:discounts", "Add discount codes",
			"This adds `discounted(items, code)`, which takes a percentage off the total. I tried it with `WELCOME10` on a cart of two items."},
	} {
		number, err := p.hub.Act(act[0], act[1:]...)
		if err == nil && act[1] != "push" {
			_, err = p.hbWith(ctx, env, "beat", "--harness=claude", "--issue="+number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
