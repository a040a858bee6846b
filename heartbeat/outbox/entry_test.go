package outbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"hb/internal/job"
	"hb/internal/state"
)

func newBox(t *testing.T) Box { return Box{State: state.Dir(t.TempDir())} }

func entryOn(number int) Entry {
	return Entry{Version: Version, Run: job.Run{ID: "run", Job: job.Job{Ref: issue(number), Kind: job.BoardJob}}}
}

func readFields(t *testing.T, path string) (data []byte, fields map[string]any) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(data, &fields))
	return data, fields
}

// The files are as the last release with format 1 left them when it was cut short, against the simulator.
func TestBoxLoadsFormat1(t *testing.T) {
	for _, c := range []struct {
		name   string
		number int
		kind   job.Kind
		notice job.NoticeKind
	}{
		{"running", 1, job.BoardJob, ""},
		{"delivering", 1, job.BoardJob, job.NoticePull},
		{"delivering-question", 1, job.BoardJob, job.NoticeBlocked},
		{"delivering-plan", 1, job.BoardJob, job.NoticePlan},
		{"recovered", 1, job.BoardJob, job.NoticePull},
		{"summons-running", 2, job.SummonsJob, ""},
		{"summons-delivering", 2, job.SummonsJob, job.NoticePull},
		{"summons-recovered", 2, job.SummonsJob, job.NoticeBlocked},
		{"triage-running", 2, job.TriageJob, ""},
		{"triage-delivering", 2, job.TriageJob, job.NoticeCard},
		{"triage-quiet", 2, job.TriageJob, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			box := newBox(t)
			path := box.State.Entry(issue(c.number)) + extension
			old, want := readFields(t, filepath.Join("testdata/format1", c.name+extension))
			must(t, state.WriteFile(path, old))
			e, found, err := box.Load(issue(c.number))
			if !found || err != nil {
				t.Fatalf("found: %t, %v", found, err)
			}
			must(t, box.Save(e))

			// Nothing but these fields differs once it is saved again.
			want["version"] = float64(Version)
			want["run"].(map[string]any)["job"].(map[string]any)["source"] = string(c.kind)
			if c.notice != "" {
				want["notice"] = map[string]any{"kind": string(c.notice)}
			}
			if _, got := readFields(t, path); !reflect.DeepEqual(got, want) {
				t.Errorf("\n got %v\nwant %v", got, want)
			}
		})
	}
}

func TestBoxKeepsAnEntryUntilItIsRemoved(t *testing.T) {
	box, e := newBox(t), entryOn(1)
	wantListed := func(want ...Entry) {
		t.Helper()
		got, err := box.List()
		_, found, _ := box.Load(issue(1))
		if err != nil || !reflect.DeepEqual(got, want) || found != (len(want) > 0) {
			t.Fatalf("listed %+v, %v, and found: %t; want %+v", got, err, found, want)
		}
	}
	wantListed()
	must(t, box.Save(e)) // a job is saved before its harness starts
	e.Resumed = &job.Native{ID: "native"}
	must(t, box.Save(e))
	must(t, box.AskToStop(e.Run))
	wantListed(e)
	must(t, box.Remove(issue(1)))
	wantListed()
	if left, err := os.ReadDir(box.State.Outbox()); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestBoxSetsRoomAsideOnlyWhileAHarnessRuns(t *testing.T) {
	box, e := newBox(t), entryOn(1)
	for _, resumed := range []*job.Native{nil, {}, nil} {
		e.Resumed = resumed
		must(t, box.Save(e))
		if _, err := os.Stat(box.spareFile(issue(1))); (err == nil) != (resumed != nil) {
			t.Errorf("running: %t, and the spare file gives %v", resumed != nil, err)
		}
	}
}

func TestBoxListsPastAnUnreadableEntry(t *testing.T) {
	for text, want := range map[string]string{`{"version": 99}`: "a newer hb", `{"vers`: "damaged"} {
		box := newBox(t)
		must(t, box.Save(entryOn(2)))
		must(t, state.WriteFile(box.State.Entry(issue(1))+extension, []byte(text)))
		if got, err := box.List(); len(got) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: listed %d entries, and %v", text, len(got), err)
		}
		if _, found, err := box.Load(issue(1)); found || err == nil {
			t.Errorf("%s: found: %t, %v", text, found, err)
		}
	}
}

func TestBoxStopsOnlyTheRunThatWasAsked(t *testing.T) {
	box, asked, next := newBox(t), entryOn(1).Run, entryOn(1).Run
	next.ID = "next"
	must(t, box.AskToStop(asked))
	if !box.AskedToStop(asked) || box.AskedToStop(next) || box.AskedToStop(entryOn(2).Run) {
		t.Error("the request reached another run, or not its own")
	}
}
