package survey

import (
	"fmt"
	"time"

	"hb/internal/job"
)

// Signatures stand for the states of issues, by their keys.
type Signatures map[string]string

// parentKey is for what a parent means to its parts: what is said on it, and whether it is open. The edits to its list of them are not.
func parentKey(ref job.Ref) string { return ref.Key() + " as parent" }

// Signatures are those of the items that have relatives.
func (s Snapshot) Signatures() Signatures {
	all := Signatures{}
	for _, it := range s.Items {
		if it.ParentID != "" {
			all[it.Key()] = it.Fingerprint()
		}
		if it.Children > 0 {
			all[parentKey(it.Ref)] = fmt.Sprint(it.Comments, it.Open)
		}
	}
	return all
}

// Follow makes the verdict on an item last only while its parent, which may be nil, and these relatives stay as the survey showed them.
func (n *Notes) Follow(it job.Item, parent *job.Linked, relatives []job.Linked, s Snapshot, now time.Time) {
	const unseenLife = 15 * time.Minute
	noted, found := n.cache.Items[it.Key()]
	if !found {
		return
	}
	surveyed := s.Signatures()
	noted.Follows = Signatures{}
	follow := func(key string, rec job.Record) {
		noted.Follows[key] = surveyed[key]
		if surveyed[key] == "" && rec.Phase != "" && rec.Phase != job.PhaseDone { // hb works on it, out of the survey's sight
			noted.Expires = job.Earlier(noted.Expires, now.Add(unseenLife))
		}
	}
	for _, l := range relatives {
		follow(l.Key(), l.Record)
	}
	if parent != nil {
		follow(parentKey(parent.Ref), parent.Record)
	}
	n.cache.Items[it.Key()] = noted
}

// ForgetWithFollowers also drops the verdicts that depend on the item, whose record can change while the survey shows nothing.
func (n *Notes) ForgetWithFollowers(it job.Item) {
	n.Forget(it)
	for key, noted := range n.cache.Items {
		if _, follows := noted.Follows[it.Key()]; follows {
			delete(n.cache.Items, key)
		}
	}
}

// recallWith is recall, unless a relative that the verdict depends on has changed.
func (n *Notes) recallWith(it job.Item, now time.Time, surveyed func() Signatures) (skip *job.Skip, known bool) {
	for key, signature := range n.cache.Items[it.Key()].Follows {
		if surveyed()[key] != signature {
			return nil, false
		}
	}
	return n.recall(it, now)
}

// Hurries reports whether a merge waits for something that should not take long.
func (n *Notes) Hurries() bool {
	for _, noted := range n.cache.Items {
		if noted.Skip.Soon {
			return true
		}
	}
	return false
}
