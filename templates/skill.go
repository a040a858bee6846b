package templates

import _ "embed"

// Skill is the SKILL.md that teaches an interactive agent to use hb.
//
//go:embed skill/SKILL.md
var Skill string
