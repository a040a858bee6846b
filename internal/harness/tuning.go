package harness

import (
	"fmt"
	"hb/internal/harness/adapter"
	"slices"
	"strings"
)

// CheckArgs says why a persona cannot give the named harness these arguments.
func CheckArgs(name string, args []string) error {
	a, _ := find(name)
	t, ok := a.(adapter.Tuner)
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
		if flag == "--" || slices.Contains(t.Reserved(), flag) {
			return fmt.Errorf("%s would change how hb runs, limits or reads %s", flag, name)
		}
	}
	return nil
}

// CheckSettings says why text is not a settings file of the named harness.
func CheckSettings(name, text string) error {
	a, _ := find(name)
	if t, ok := a.(adapter.Tuner); ok {
		return t.CheckSettings(text)
	}
	return nil
}
