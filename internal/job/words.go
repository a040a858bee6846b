package job

import (
	"fmt"
	"strings"
)

// Plural counts things in words.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Dollars writes a sum of money.
func Dollars(usd float64) string { return fmt.Sprintf("$%.2f", usd) }

// OneLine folds each run of white space into one space, and drops it at the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
