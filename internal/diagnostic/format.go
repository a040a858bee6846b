package diagnostic

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"hb/internal/job"
	"hb/internal/redact"
)

const timeFormat = "2006-01-02T15:04:05.000Z"

var (
	// known belongs to the process, because code that has no context learns secrets too.
	known = redact.New()

	lineStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]{12}Z [A-Z?]{3} `) })
	urlQuery  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://[^\s"'?]+\?)[^\s"']+`) })
)

// Hide keeps a secret out of every log, also out of the events that are already held. It costs next to nothing.
func Hide(secret string) { known.Add(redact.Secret{Value: secret}) }

func hideEnviron() { known.Add(redact.SecretsAmong("", redact.Environ(os.Environ()))...) }

// IsLine tells a line of the log from the rest of an hb's standard error.
func IsLine(line []byte) bool { return lineStart().Match(line) }

// formatter turns events into lines that are safe to show and to pass on.
type formatter struct{ redactors []*redact.Redactor }

func newFormatter(more func() *redact.Redactor) formatter {
	if more == nil {
		return formatter{[]*redact.Redactor{known}}
	}
	return formatter{[]*redact.Redactor{more(), known}}
}

func (f formatter) line(event []byte) string {
	var line strings.Builder
	console := zerolog.ConsoleWriter{
		Out:             &line,
		NoColor:         true,
		FieldsOrder:     []string{"run", "issue", "phase", "operation", "status", "ms", "points", "points_left"},
		FormatTimestamp: func(stamp any) string { return fmt.Sprint(stamp) },
		FormatPrepare: func(fields map[string]any) error {
			f.clean(fields)
			if message, ok := fields[zerolog.MessageFieldName].(string); ok {
				fields[zerolog.MessageFieldName] = job.OneLine(message) // the other values are quoted
			}
			return nil
		},
	}
	if _, err := console.Write(event); err != nil {
		return ""
	}
	// Dropping a control character can join the halves of a secret, and some secrets are known only by the name before them.
	return f.redact(redact.Plain(line.String()))
}

// clean makes each string in a decoded JSON value safe, before quoting changes how a secret is spelled.
func (f formatter) clean(value any) any {
	switch v := value.(type) {
	case string:
		// The query of a signed URL is a credential.
		return urlQuery().ReplaceAllString(redact.Plain(f.redact(v)), "$1[redacted]")
	case []any:
		for i := range v {
			v[i] = f.clean(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = f.clean(v[name])
		}
	}
	return value
}

func (f formatter) redact(text string) string {
	for _, r := range f.redactors {
		text = r.String(text)
	}
	return text
}
