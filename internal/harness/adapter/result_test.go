package adapter

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"hb/internal/job"
)

var extractions = []struct{ name, text, summary, problem string }{
	{"bare", doneResult, "all set", ""},
	{"the last of two", halfResult + "\n" + doneResult, "all set", ""},
	{"fenced and pretty", "Here:\r\n```json\r\n{\r\n  \"outcome\": \"Done\",\r\n  \"summary\": \"a } b\"\r\n}\r\n```\r\nBye.", "a } b", ""},
	{"nulls and unknown fields", `{"outcome":"done","summary":"s","title":null,"subtasks":null,"tests":{"outcome":"passed"}}`, "s", ""},
	{"a result quoted in the summary", `{"outcome":"done","summary":` + ToJSON(halfResult) + `}`, halfResult, ""},
	{"after broken JSON", `{"log": {"open": ` + doneResult, "all set", ""},
	{"before other JSON", doneResult + `{"level":"info"}{"summary":"3 passed"}`, "all set", ""},
	{"after deep nesting", strings.Repeat(`{"a":`, 1000) + "\n" + doneResult, "all set", ""},
	{"an invalid one replaces a valid one", doneResult + badResult, "", `"question" is required`},
	{"no outcome", `{"summary":"s"}`, "", `"outcome" is required`},
	{"wrong type", `{"outcome":"done","summary":"s","next_steps":"rest"}`, "", "next_steps"},
	{"cut short", doneResult[:20], "", "no result"},
	{"prose", "I am done {really}.", "", "no result"},
}

func TestExtraction(t *testing.T) {
	for _, c := range extractions {
		s := NewStream(Turn{Request: Request{Choices: testChoices}}, Info{})
		s.Offer([]byte(c.text))
		if c.problem == "" && (s.Result == nil || s.Result.Summary != c.summary) ||
			c.problem != "" && (s.Result != nil || !strings.Contains(s.problem.Error(), c.problem)) {
			t.Errorf("%s: got %s, %v", c.name, ToJSON(s.Result), s.problem)
		}
	}
}

func FuzzLastResult(f *testing.F) {
	for _, c := range extractions {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if object, rest := LastResult([]byte(text)); object != nil && (!json.Valid(object) || !strings.HasSuffix(text, string(object)+string(rest))) {
			t.Errorf("found %q before %q", object, rest)
		}
		if object, _ := LastResult([]byte(text + "\n" + doneResult)); !bytes.Equal(object, []byte(doneResult)) {
			t.Errorf("found %q instead of the result at the end", object)
		}
	})
}

func TestSchemaHasOnlyWhatTheOutcomesNeed(t *testing.T) {
	for want, c := range map[string]job.Choices{
		"outcome summary next_steps title description question subtasks": testChoices,
		"outcome summary next_steps plan":                                {Outcomes: []job.Outcome{job.Plan}, Personas: []string{"ceo"}},
		"outcome summary next_steps persona":                             {Outcomes: []job.Outcome{job.Route}, Personas: []string{"ceo"}},
	} {
		s := ResultSchema(c)
		if got := strings.Join(s.PropertyOrder, " "); got != want || len(s.Properties) != len(s.PropertyOrder) {
			t.Errorf("the fields are %q, want %q", got, want)
		}
	}
}

func TestSchemaValidates(t *testing.T) {
	const (
		split   = `{"outcome":"split","summary":"s","subtasks":[{"title":"t","body":"b","persona":"backend"}]}`
		spelled = `{"outcome":"split","summary":"s","next_steps":null,"title":null,"description":null,"question":null,
			"subtasks":[{"title":"t","body":"b","persona":null,"priority":"P0","after":null}]}`
	)
	texts := []string{doneResult, split, spelled, strings.Replace(split, "backend", "nobody", 1), `{"outcome":"plan","summary":"s"}`}
	for _, c := range []struct {
		schema *jsonschema.Schema
		valid  []string
	}{
		{ResultSchema(testChoices), []string{doneResult, split}},
		{Strict(ResultSchema(testChoices)), []string{spelled}},
	} {
		resolved, err := c.schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			var value any
			if err := json.Unmarshal([]byte(text), &value); err != nil {
				t.Fatal(err)
			}
			if err := resolved.Validate(value); (err == nil) != slices.Contains(c.valid, text) {
				t.Errorf("%s against %s: %v", text, ToJSON(c.schema), err)
			}
		}
	}
}

func FuzzCutsKeepWordsWhole(f *testing.F) {
	f.Add("one two three four five six seven")
	f.Add("averylongsecretwithnospaceinit")
	f.Add("é é é é é é\u2003ééééééééé")
	f.Fuzz(func(t *testing.T, text string) {
		end := Tail{Max: 16}
		for chunk := range slices.Chunk([]byte(text), 5) {
			_, _ = end.Write(chunk)
		}
		for _, kept := range []string{strings.TrimSuffix(clip(text, 16), " […]"), end.Words()} {
			for word := range strings.FieldsSeq(kept) {
				if len(kept) > 16 || !slices.Contains(strings.Fields(text), word) && len(text) > 16 {
					t.Errorf("kept %q", kept)
				}
			}
		}
	})
}

const (
	doneResult = `{"outcome":"done","summary":"all set"}`
	halfResult = `{"outcome":"progress","summary":"half way"}`
	// badResult fits the schema, but fails the check.
	badResult = `{"outcome":"blocked","summary":"stuck"}`
)

var testChoices = job.Choices{
	Outcomes:   []job.Outcome{job.Done, job.Progress, job.Blocked, job.Split},
	Personas:   []string{"backend", "frontend"},
	Priorities: []string{"P0", "P1"},
}
