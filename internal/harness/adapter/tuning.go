package adapter

// A Tuner can tell, before a session, that a persona's arguments or settings would not work.
type Tuner interface {
	// Reserved lists the flags that would undo hb's limits, its confinement or its reading of the output.
	Reserved() []string
	CheckSettings(text string) error
}
