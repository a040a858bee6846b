package flow

import (
	"fmt"
	"hb/internal/job"
	"os"
	"strings"
	"testing"
)

// TestDiagram holds the diagram in the docs against the board's table.
func TestDiagram(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	if want := diagram(); !strings.Contains(string(page), want) {
		t.Errorf("docs/architecture.md should hold:\n%s", want)
	}
}

// diagram has one arrow for each pair of phases, labelled with the events that lead along it.
func diagram() string {
	var arrows []string
	events := map[string][]string{}
	for _, row := range Table(job.BoardJob) {
		if row.To == "" {
			continue
		}
		from := row.From
		if from == nil {
			from = in("any")
		}
		for _, phase := range from {
			arrow := fmt.Sprintf("%s --> %s", phase, row.To)
			if events[arrow] == nil {
				arrows = append(arrows, arrow)
			}
			events[arrow] = append(events[arrow], string(row.On))
		}
	}
	text := "```mermaid\nstateDiagram-v2\n    [*] --> queued\n"
	for _, arrow := range arrows {
		text += "    " + arrow + ": " + strings.Join(events[arrow], ", ") + "\n"
	}
	return text + "```\n"
}
