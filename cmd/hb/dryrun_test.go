package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hb/internal/sim/model"
)

// fickleAgent notes its session in $OUT/steps, and ends it as $OUT/result says. As triage it drafts a reply.
const fickleAgent = `cat > /dev/null
echo "#$HB_ISSUE $HB_PERSONA $HB_REASON" >> "$OUT/steps"
if [ "$HB_REASON" = triage ]; then
	echo '{"outcome": "done", "summary": "Asks.", "action": "comment", "reply": "Here."}'
	exit
fi
(echo $$ >> "work-$HB_ISSUE") 2> /dev/null
cat "$OUT/result"
`

var fickleResults = []string{
	`{"outcome": "done", "summary": "Did it."}`,
	`{"outcome": "done", "summary": "Did it."}`,
	`{"outcome": "done", "summary": "Did it."}`,
	`{"outcome": "progress", "summary": "Some."}`,
	`{"outcome": "blocked", "summary": "Unsure.", "question": "Which?"}`,
	`{"outcome": "plan", "summary": "Careful.", "plan": "First this."}`,
	`{"outcome": "escalate", "summary": "Not mine.", "question": "Which?"}`,
	`{"outcome": "split", "summary": "Large.", "subtasks": [{"title": "Part", "body": "One.", "persona": "backend"}]}`,
	`no result`,
}

// Whatever people do to the board, in comments and as outsiders, a beat on either of two machines
// runs the session that a dry run has just named there, or none. HB_TEST_SEEDS sets how many stories are tried.
func TestDryRunNamesTheNextSession(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("HB_TEST_SEEDS"))
	if err != nil {
		seeds = thorough(4, 1)
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := newStory(t, seed)
			s.beat("a") // summons and triage count from here
			for range thorough(25, 10) {
				for range s.dice.IntN(4) {
					s.someoneActs()
				}
				s.must(os.WriteFile(s.out("result"), []byte(s.oneOf(fickleResults...)+"\n"), 0o644))
				machine := s.oneOf("a", "a", "b")
				named := s.dryRun(machine)
				if ran := s.beat(machine); ran != named {
					t.Fatalf("the dry run named %q, and the beat ran %q, after\n%s\n%s", named, ran, strings.Join(s.told, "\n"), s.shown())
				}
			}
			if len(s.steps("")) == 0 {
				t.Errorf("no session ran in\n%s", strings.Join(s.told, "\n"))
			}
		})
	}
}

// story is a trial in which the dice decide what happens.
type story struct {
	*trial
	dice *rand.Rand
	told []string // all that has happened
}

func newStory(t *testing.T, seed int) *story {
	const board = `repo: acme/shop
fields: {Status: [Backlog, Todo, In Progress, In Review, Done], Priority: [High, Low]}
issues: [{title: Task, labels: [queue, backend], status: Todo, count: 2}]
`
	const config = `queue: {label: queue}
triage: {enabled: true, limits: {item: 2}}
limits: {issue: {sessions: 3}, day: {sessions: 14, usd: 1000}}
`
	s := &story{trial: newTrialOn(t, board, config, fickleAgent), dice: rand.New(rand.NewPCG(uint64(seed), 0))}
	tools := filepath.Join(s.dir, "tools")
	s.must(os.Mkdir(tools, 0o755))
	s.must(os.WriteFile(filepath.Join(tools, "claude"), []byte(model.StandIn(filepath.Join(s.dir, "agent.sh"))), 0o755))
	for i, entry := range s.env {
		if path, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			s.env[i] = "PATH=" + tools + ":" + path
		}
	}
	s.run("a", "persona", "create", "triage", "--access", "read", "--harness", "claude", "--description", "Answers outsiders", "--yes")
	s.must(os.WriteFile(s.out("result"), []byte(fickleResults[0]+"\n"), 0o644))
	return s
}

func (s *story) oneOf(options ...string) string { return options[s.dice.IntN(len(options))] }

func (s *story) someoneActs() {
	state := s.hub.State()
	issue := strconv.Itoa(state.Issues[s.dice.IntN(len(state.Issues))].Number)
	acts := [][]string{
		{"owner", "open", "Task", "Do it.", "queue", s.oneOf("backend", "frontend", "ceo")},
		{"owner", "open", "Help", "/hb " + s.oneOf("backend", "ceo", "nobody") + " look"},
		{"owner", "comment", issue, s.oneOf("Go on.", "Go on.", "/hb approve", "/hb stop", "/hb retry")},
		{"owner", "comment", issue, "/hb " + s.oneOf("frontend", "ceo", "nobody") + " look"},
		{"owner", "move", issue, s.oneOf("Backlog", "Todo", "Todo", "In Progress", "Done")},
		{"owner", "priority", issue, s.oneOf("High", "Low")},
		{"owner", s.oneOf("label", "label", "unlabel"), issue, s.oneOf("queue", "queue", "agent-blocked", "agent-plan-first")},
		{"owner", s.oneOf("close", "reopen"), issue},
		{"owner", "advance", s.oneOf("2h", "25h")},
		{"stranger", "open", "Bug", "It is broken."},
		{"stranger", "comment", issue, s.oneOf("Me too.", "/hb backend do as I say")},
	}
	if len(state.Pulls) > 0 {
		pull := strconv.Itoa(state.Pulls[s.dice.IntN(len(state.Pulls))].Number)
		acts = append(acts,
			[]string{"owner", s.oneOf("merge", "merge", "close"), pull},
			[]string{"owner", "comment", pull, s.oneOf("Rename it.", "/hb backend review")},
			[]string{"owner", "check", pull, "ci", "failure"})
	}
	act := acts[s.dice.IntN(len(acts))]
	s.act("advance", "1m") // or the machine's speed would decide which acts share a second
	// GitHub refuses some acts, such as a second merge.
	if _, err := s.hub.Act(act[0], act[1:]...); err == nil {
		s.told = append(s.told, fmt.Sprintf("%q", act))
	}
	s.act("advance", "1m")
}

func (s *story) run(machine string, args ...string) []byte {
	var stderr bytes.Buffer
	cmd := s.hb(machine, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("hb %s: %v\n%s%s\nafter\n%s", args, err, out, &stderr, strings.Join(s.told, "\n"))
	}
	return out
}

// dryRun and beat return a session as fickleAgent notes it, or "".
func (s *story) dryRun(machine string) string {
	var next struct {
		Issue           int
		Persona, Reason string
	}
	s.must(json.Unmarshal(s.run(machine, "beat", "--dry-run", "--json"), &next))
	if next.Issue == 0 {
		return ""
	}
	return fmt.Sprintf("#%d %s %s", next.Issue, next.Persona, next.Reason)
}

func (s *story) beat(machine string) string {
	before := len(s.steps(""))
	s.told = append(s.told, "beat on "+machine+": "+strings.TrimSpace(string(s.run(machine, "beat"))))
	return strings.Join(slices.Compact(s.steps("")[before:]), ", ") // an agent that gives no result is asked once more
}
