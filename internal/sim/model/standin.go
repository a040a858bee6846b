package model

import "hb/internal/shell"

// StandIn is the text of a program that takes the place of `claude`. It runs a
// shell script, which gets Claude Code's input and prints a result on one line.
func StandIn(script string) string {
	return `#!/bin/sh
result=$(sh ` + shell.Quote(script) + ` "$@") || exit
printf '{"type":"result","subtype":"success","total_cost_usd":0,"structured_output":%s}\n' "$result"
`
}
