package redact

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/subosito/gotenv"

	"hb/internal/textfile"
)

// assignment finds a name and its value: in quotes over any number of lines, or else
// the rest of the line. Anything may stand before the name, such as "export" or a comment sign.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `("(?:\\(?s:.)|[^"\\])*"|'[^']*'|\x60[^\x60]*\x60)[ \t;,]*(?:#.*)?`
	return regexp.MustCompile(`(?m)^[^=\n]*?([\w.-]+)[ \t]*=(?:[ \t]*` + quoted + `|(.*?)(?:[ \t]+#.*)?)$`)
})

// EnvFile lists the variables in a file of NAME=value lines. Programs disagree
// about escapes, # and $, so a value comes as it is written and, if that
// differs, also as a dotenv library reads it.
func EnvFile(data []byte) []Variable {
	var variables []Variable
	for _, found := range assignment().FindAllStringSubmatch(textfile.Decode(data), -1) {
		name, quoted, bare := found[1], found[2], found[3]
		written := strings.Trim(bare, "\"' \t")
		if quoted != "" {
			written = quoted[1 : len(quoted)-1]
		}
		variables = append(variables, Variable{Name: name, Value: written})
		// The library gets one value at a time, since it gives up at the first line that it cannot read.
		parsed, err := gotenv.Unmarshal("value=" + cmp.Or(quoted, bare))
		if read := parsed["value"]; err == nil && read != written {
			variables = append(variables, Variable{Name: name, Value: read})
		}
	}
	return variables
}
