package machine

import (
	"time"

	"hb/heartbeat/pause"
)

// Pauses are the stored reasons for which this config starts no session here.
func (m *Machine) Pauses() pause.File { return pause.File(m.File("pauses.json")) }

// QuietHours is the pause of the quiet hours, while they last.
func (m *Machine) QuietHours() (p pause.Pause, quiet bool) {
	end, quiet := m.Config.Quiet.Until(time.Now())
	p = pause.Pause{Scope: pause.Quiet, Why: "quiet hours", Until: end}
	if m.Config.Quiet.Readers {
		p.Why += ", in which only reading personas work"
	}
	return p, quiet
}

// PausesInForce are the stored pauses, and the quiet hours while they last.
func (m *Machine) PausesInForce() ([]pause.Pause, error) {
	pauses, err := m.Pauses().Active()
	if p, quiet := m.QuietHours(); quiet {
		pauses = append(pauses, p)
	}
	return append([]pause.Pause{}, pauses...), err
}

// Halt returns the pause that keeps every beat from starting work, if there is one.
func (m *Machine) Halt() (p pause.Pause, halted bool, err error) {
	pauses, err := m.Pauses().Active()
	p, halted = pause.Find(pauses, pause.Operator, pause.GitHub)
	if !halted && !m.Config.Quiet.Readers {
		p, halted = m.QuietHours()
	}
	return p, halted, err
}
