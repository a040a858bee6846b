package job

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The files are as the last release with format 1 wrote them, against the simulator.
func TestDecodeRecordOfFormat1(t *testing.T) {
	wants := map[string]struct {
		phase  Phase
		notice NoticeKind // of its pending report
	}{
		"question":            {phase: PhaseAsking},
		"plan":                {phase: PhasePlanned},
		"approved":            {phase: PhaseQueued},
		"split":               {phase: PhaseSplit},
		"pull":                {phase: PhaseReady},
		"reviewed":            {phase: PhaseReady},
		"answered":            {phase: PhaseAnswered},
		"backoff":             {phase: PhaseRetrying},
		"consultation":        {phase: PhaseQueued},
		"merged":              {phase: PhaseDone},
		"abandoned":           {phase: PhaseAsking},
		"running":             {phase: PhaseWorking},
		"running-reply":       {phase: PhaseWorking},
		"parked":              {PhaseReady, NoticePull},
		"delivering-question": {PhaseAsking, NoticeBlocked},
		"delivering-plan":     {PhasePlanned, NoticePlan},
		"summons":             {},
		"summons-running":     {},
		"summons-delivering":  {notice: NoticePull},
		"summons-question":    {notice: NoticeBlocked},
		"triage":              {},
		"triage-delivering":   {notice: NoticeCard},
		"triage-quiet":        {},
	}
	for name, want := range wants {
		t.Run(name, func(t *testing.T) {
			old, err := os.ReadFile(filepath.Join("testdata/format1", name+".json"))
			must(t, err)
			rec, err := DecodeRecord(old)
			must(t, err)
			written, err := json.Marshal(rec)
			must(t, err)

			var got map[string]any
			must(t, json.Unmarshal(written, &got))
			if fields := inTodaysFormat(t, old, want.phase, want.notice); !reflect.DeepEqual(got, fields) {
				t.Errorf("\n got %v\nwant %v", got, fields)
			}
			if again, err := DecodeRecord(written); err != nil || !reflect.DeepEqual(again, rec) {
				t.Errorf("once written, it reads as %+v, %v", again, err)
			}
		})
	}
}

// inTodaysFormat moves the fields that have moved, and keeps every other, whether or not Record knows it.
func inTodaysFormat(t *testing.T, old []byte, phase Phase, notice NoticeKind) (fields map[string]any) {
	t.Helper()
	must(t, json.Unmarshal(old, &fields))
	wait, _ := fields["wait"].(map[string]any)
	for name, value := range map[string]any{"version": float64(RecordVersion), "phase": string(phase), "report": wait["key"], "until": wait["until"]} {
		if value != nil && value != "" {
			fields[name] = value
		}
	}
	if fields["proposed"] == true {
		fields["pull"] = map[string]any{"author": fields["author"]}
	}
	if pending, found := fields["pending"].(map[string]any); found {
		pending["source"] = cmp.Or(pending["source"], "board")
		if notice != "" {
			pending["notice"] = map[string]any{"kind": string(notice)}
		}
	}
	for _, name := range []string{"wait", "proposed", "author"} {
		delete(fields, name)
	}
	return fields
}

func TestDecodeRecordLeavesOtherFormatsToItsCaller(t *testing.T) {
	for text, version := range map[string]int{`{"version": 99, "wait": {"for": "answer"}}`: 99, `{"version": 2}`: RecordVersion, `{}`: 0} {
		if rec, err := DecodeRecord([]byte(text)); err != nil || rec.Version != version || rec.Phase != "" {
			t.Errorf("%s: got %+v, %v", text, rec, err)
		}
	}
	for _, text := range []string{`{"version": 1`, `{"version": 1, "wait": "answer"}`} {
		if _, err := DecodeRecord([]byte(text)); err == nil {
			t.Errorf("%s: no error", text)
		}
	}
}
