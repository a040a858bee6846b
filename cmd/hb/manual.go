//go:build manual

// Only .ci/release builds this file, so the shipped binary links no Markdown-to-roff converter.

package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

func init() {
	taggedCommands = append(taggedCommands, &cobra.Command{
		Use:     "manual FOLDER",
		Short:   "Write a man page for each command",
		Example: "  hb manual share/man/man1",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.Long = overview(root)
			toMarkdown(root)
			return doc.GenManTree(root, &doc.GenManHeader{Source: "hb", Manual: "hb manual"}, args[0])
		},
	})
}

// overview lists the commands by group, which cobra's page for the root leaves out.
func overview(root *cobra.Command) string {
	text := root.Short + "."
	for _, group := range root.Groups() {
		text += "\n\n" + group.Title + "\n"
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				text += "\n  hb " + cmd.Name() + "\n      " + cmd.Short
			}
		}
	}
	return text
}

// toMarkdown rewrites help, which is plain text, for a generator that reads it as Markdown.
func toMarkdown(cmd *cobra.Command) {
	markup := regexp.MustCompile(`[\\*_<>\[\]~]`)
	indented := regexp.MustCompile(`(?m)^[ \t]`)
	paragraphs := strings.Split(cmd.Long, "\n\n")
	for i, text := range paragraphs {
		if indented.MatchString(text) {
			paragraphs[i] = "```\n" + text + "\n```"
		} else {
			paragraphs[i] = markup.ReplaceAllString(text, `\$0`)
		}
	}
	cmd.Long = strings.Join(paragraphs, "\n\n")
	// As a quotation, each flag's text gets its own indented paragraph.
	cmd.InitDefaultHelpFlag()
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		f.Usage = "\n> " + markup.ReplaceAllString(f.Usage, `\$0`)
	})
	cmd.DisableAutoGenTag = true
	for _, sub := range cmd.Commands() {
		toMarkdown(sub)
	}
}
