package main

import (
	"regexp"
	"strings"
	"testing"

	"hb/templates"
)

func TestSkillNamesRealCommands(t *testing.T) {
	lines := regexp.MustCompile("`hb ([^`]+)`").FindAllStringSubmatch(templates.Skill, -1)
	if len(lines) == 0 {
		t.Fatal("the skill names no command")
	}
	for _, line := range lines {
		words := regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line[1], -1)
		cmd, args, err := newRootCommand(&app{}).Find(words)
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("hb %s: %v", strings.Join(words, " "), err)
		}
	}
}
