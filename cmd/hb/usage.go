package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hb/internal/config"
)

// plainUsage rewords cobra's complaint about cmd's flags or arguments, so that it says what to write instead.
// Any other error stays as it is.
func plainUsage(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	var invalid *pflag.InvalidValueError
	switch {
	case errors.As(err, &unknown) && unknown.GetSpecifiedShortnames() == "":
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, "--"+f.Name)
			}
		})
		name := "--" + unknown.GetSpecifiedName()
		return usagef("unknown flag: %s; %s", name, nearest(cmd, name, names))
	case errors.As(err, &invalid):
		f := invalid.GetFlag()
		if want, known := map[string]string{
			"int": "a whole number", "uint": "a whole number, 0 or more", "bool": "no value", "duration": "a time with its unit, such as 90s or 2h",
		}[f.Value.Type()]; known {
			return usagef("--%s takes %s, not %q", f.Name, want, invalid.GetValue())
		}
	case err != nil:
		args := cmd.Flags().Args()
		if wrong := cmd.ValidateArgs(args); wrong != nil && wrong.Error() == err.Error() {
			return wrongArguments(cmd, args)
		}
	}
	return err
}

func wrongArguments(cmd *cobra.Command, args []string) error {
	path := cmd.CommandPath()
	if _, takes, _ := strings.Cut(cmd.Use, " "); takes != "" {
		example, _, _ := strings.Cut(cmd.Example, "\n")
		example, _, _ = strings.Cut(example, " #")
		return usagef("write it as `%s %s`, for example `%s`", path, takes, strings.TrimSpace(example))
	}
	if len(args) == 0 {
		return usagef("an argument is missing; see `%s --help`", path)
	}
	if cmd.HasAvailableSubCommands() {
		var names []string
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				names = append(names, sub.Name())
			}
		}
		return usagef("unknown command %q for `%s`; %s", args[0], path, nearest(cmd, args[0], names))
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(args[0], "#")); err == nil && cmd.Flags().Lookup("issue") != nil {
		return usagef("name an issue with a flag: `%s --issue %d`", path, n)
	}
	return usagef("`%s` takes only flags, not %q; see `%[1]s --help`", path, args[0])
}

// nearest suggests the name that was probably meant, or else the help.
func nearest(cmd *cobra.Command, typed string, names []string) string {
	if config.Nearest(typed, names) != "" {
		return config.Suggest(typed, names)
	}
	return "see `" + cmd.CommandPath() + " --help`"
}
