package toolchain

import (
	_ "embed"
	"path/filepath"
	"slices"

	"hb/internal/environ"
	"hb/internal/paths"
)

// Some tools look for settings in every folder above the workspace, and stop at a file that they
// cannot read. The user's home folder is usually one of those, so this file keeps them from looking there.

//go:embed above.cjs
var nodePreload string

// NodePreload is a file for the sandbox's home folder, which Ceilings may have Node load.
func NodePreload() Settings { return Settings{Name: ".hb-preload.cjs", Text: nodePreload} }

// Ceilings returns the variables that end the search at the folder which holds home and the workspace.
func (u User) Ceilings(home string) environ.List {
	top := filepath.Dir(paths.Resolve(home))
	// Cargo has no documented variable for this.
	env := environ.List{"MISE_CEILING_PATHS=" + top, "MISE_TRUSTED_CONFIG_PATHS=/", "__CARGO_TEST_ROOT=" + top}
	closedToYarn := slices.ContainsFunc(u.Settings(), func(s Settings) bool {
		return s.Closed != "" && slices.Contains([]string{".npmrc", ".yarnrc", ".yarnrc.yml"}, s.Name)
	})
	if closedToYarn {
		env = append(env, "NODE_OPTIONS="+u.Env.Get("NODE_OPTIONS")+` --require "`+filepath.Join(home, NodePreload().Name)+`"`)
	}
	return env
}
