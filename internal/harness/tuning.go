package harness

import (
	"fmt"
	"slices"
	"strings"
)

// A tuner can tell, before a session, that a persona's arguments or settings would not work.
type tuner interface {
	// reserved lists the flags that would undo hb's limits, its confinement or its reading of the output.
	reserved() []string
	checkSettings(text string) error
}

// CheckArgs says why a persona cannot give the named harness these arguments.
func CheckArgs(name string, args []string) error {
	a, _ := find(name)
	t, ok := a.(tuner)
	if !ok {
		return nil
	}
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return fmt.Errorf("%q is not a flag, so %s would take it for a prompt or a command", args[0], name)
	}
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if len(flag) > 2 && flag[0] == '-' && flag[1] != '-' {
			flag = flag[:2] // a short flag with its value attached
		}
		if flag == "--" || slices.Contains(t.reserved(), flag) {
			return fmt.Errorf("%s would change how hb runs, limits or reads %s", flag, name)
		}
	}
	return nil
}

// CheckSettings says why text is not a settings file of the named harness.
func CheckSettings(name, text string) error {
	a, _ := find(name)
	if t, ok := a.(tuner); ok {
		return t.checkSettings(text)
	}
	return nil
}
