package serve

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"hb/heartbeat/journal"
	"hb/internal/diagnostic"
)

func TestEventFormats(t *testing.T) {
	entry := &journal.Entry{Repo: "acme/shop", Issue: 1}
	encoded, err := json.Marshal(entry)
	if err != nil {
		t.Fatal(err)
	}
	for asJSON, want := range map[bool]string{
		false: "TIME beat     a \"<b>\" c\nTIME worked   done\n",
		true: `{"time":"TIME","event":"beat","text":"a \"<b>\" \u001b[2Jc"}` + "\n" +
			`{"time":"TIME","event":"worked","text":"done","job":` + string(encoded) + "}\n",
	} {
		var out strings.Builder
		s := New(nil, nil, EventLog(&out, asJSON))
		s.log(Beat, "a \"<b>\"\n\x1b[2Jc")
		s.emit("worked", "done", entry)
		now := regexp.MustCompile(`2\d{3}-\d\d-\d\d( [\d:]{8}|T[\d:]{8}(Z|[+-]\d\d:\d\d))`)
		if got := now.ReplaceAllString(out.String(), "TIME"); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestABeatsDiagnosticsAreNoError(t *testing.T) {
	const line = "2027-01-04T16:50:21.123Z DBG request status=200\n"
	const said = "hb: terminated signal received\n" + diagnostic.KeptNotice + "/state/logs/beat.log\n"
	var passed strings.Builder
	w := &beatStderr{diagnostics: &passed}
	for _, part := range []string{line[:9], line[9:] + said + line[:30], line[30:]} {
		fmt.Fprint(w, part)
	}
	if passed.String() != line+line || w.String() != said || !onlyStopped(w.String()) {
		t.Errorf("passed on %q, and kept %q", &passed, w)
	}
}
