package templates

import (
	"embed"
	"io/fs"
)

//go:embed starter/personas
var starter embed.FS

// StarterConfig is the template of the config.yaml that `hb init` writes.
//
//go:embed starter/config.yaml.tmpl
var StarterConfig string

// NewSoul is the SOUL.md of a new persona, with $NAME and $DESCRIPTION to fill in.
//
//go:embed starter/new-soul.md
var NewSoul string

// Starter holds the starter personas, laid out as in .hb.
func Starter() fs.FS {
	sub, _ := fs.Sub(starter, "starter") // fails only for a malformed path
	return sub
}
