package schedule

import "hb/internal/state"

// Served reports whether an `hb serve` is running for the config.
func (f Folder) Served() bool { return state.Locked(f.file("serve.lock")) }
