package workspace

import (
	"testing"

	"hb/internal/job"
	"hb/internal/paths"
)

func TestBoundCaches(t *testing.T) {
	w := newWorld(t)
	w.begin()
	w.agent(`mkdir ~/go/pkg/mod; head -c 2000000 /dev/zero >~/go/pkg/mod/large; chmod -R a-w ~/go/pkg/mod`)
	emptiedAt := func(limit int64) bool {
		check(w.site.boundCaches(limit))
		return paths.Missing(w.site.caches())
	}
	equal(t, "emptied below the limit", emptiedAt(3_000_000), false)
	cell := must(w.Enter(t.Context(), w.run.Job))
	equal(t, "emptied while in use", emptiedAt(1_000_000), false)
	check(cell.Close())
	equal(t, "emptied above the limit", emptiedAt(1_000_000), true)
	// A home folder that is still there gets its caches back.
	w.agent(`touch ~/.npm/new`)
}

func TestUntrustedSessionHasItsOwnCaches(t *testing.T) {
	w := newWorld(t)
	w.run.Job.Access = job.Untrusted
	w.begin()
	w.agent(`touch ~/.npm/planted; ! touch ` + w.site.caches() + `/planted`)
	w.run.Job.Access = job.Write
	w.begin()
	equal(t, "the shared cache", w.agent(`ls ~/.npm/`), "")
}
