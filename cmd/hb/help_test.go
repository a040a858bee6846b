package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"hb/templates"
)

// invocations finds the arguments of each hb command in lines of shell.
func invocations(shell string) (found [][]string) {
	word := regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	for line := range strings.Lines(strings.NewReplacer(`"$(`, " ", `)"`, " ; ", "$(", " ", ")\n", "\n").Replace(shell)) {
		var args []string
		for _, w := range append(word.FindAllString(line, -1), ";") {
			ends := strings.ContainsAny(w[:1], "#|&;<>")
			switch {
			case args != nil && ends:
				found, args = append(found, args[1:]), nil
			case args != nil || w == "hb":
				args = append(args, strings.Trim(w, `"'`))
			}
			if w == "#" {
				break
			}
		}
	}
	return found
}

// parse checks a command line as hb would, without running it, and returns its command's path.
func parse(t *testing.T, args []string) string {
	t.Helper()
	root := newRootCommand(&app{})
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("hb %s: %v", strings.Join(args, " "), err)
	}
	return cmd.CommandPath()
}

func TestEveryCommandHasHelp(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" || cmd.Name() == "help" { // cobra's own
			return
		}
		shown := false
		for _, args := range invocations(cmd.Example) {
			shown = strings.HasPrefix(parse(t, args)+" ", cmd.CommandPath()+" ") || shown
		}
		if cmd.Short == "" || !shown {
			t.Errorf("%s needs a Short, and an Example that runs it", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(newRootCommand(&app{}))
}

func TestSkillNamesRealCommands(t *testing.T) {
	spans := regexp.MustCompile("`(hb [^`]+)`").FindAllStringSubmatch(templates.Skill, -1)
	if len(spans) == 0 {
		t.Fatal("the skill names no command")
	}
	for _, span := range spans {
		for _, args := range invocations(span[1]) {
			parse(t, args)
		}
	}
}
