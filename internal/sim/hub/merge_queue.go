package hub

import (
	"cmp"
	"slices"
	"time"
)

// queueEntry is a pull request in its base's merge queue. The queue runs no
// checks of its own: an entry waits until a verb lands or ejects it.
type queueEntry struct {
	identity
	pr *issue
	by *account
	at time.Time
}

func (*queueEntry) typename() string { return "MergeQueueEntry" }

// queueEntry is nil for a pull request that is not queued.
func (i *issue) queueEntry() *queueEntry {
	return find(i.repo.queued, func(e *queueEntry) bool { return e.pr == i })
}

// upToHere lists the entries of the same queue that are ahead of e, and then e.
func (e *queueEntry) upToHere() []*queueEntry {
	queue := where(e.pr.repo.queued, func(other *queueEntry) bool { return other.pr.pull.base == e.pr.pull.base })
	return queue[:slices.Index(queue, e)+1]
}

func leaveQueue(pr *issue) { pr.repo.queued = without(pr.repo.queued, pr.queueEntry()) }

func (c *call) enqueue(pr *issue, expectedHead string) error {
	if err := c.mayMerge(pr, expectedHead, "EnqueuePullRequest"); err != nil {
		return err
	}
	switch {
	case pr.rules().Queue == "":
		return unprocessable("No merge queue found for branch %s", pr.pull.base)
	case pr.queueEntry() != nil:
		return unprocessable("Pull request is already in the queue")
	}
	if err := blocked(pr); err != nil {
		return err
	}
	pr.repo.queued = append(pr.repo.queued, &queueEntry{c.identify("MQE"), pr, c.by, c.now()})
	pr.updatedAt = c.now()
	return nil
}

func needQueued(pr *issue) error {
	if pr.queueEntry() == nil {
		return unprocessable("Pull request is not in the queue")
	}
	return nil
}

func (c *call) dequeue(pr *issue) error {
	if err := cmp.Or(c.need(pr.repo, write, "DequeuePullRequest"), needQueued(pr)); err != nil {
		return err
	}
	leaveQueue(pr)
	pr.updatedAt = c.now()
	return nil
}

// land merges the entries up to pr's by the queue's method, and ejects those that conflict.
func (c *call) land(pr *issue) error {
	if err := cmp.Or(c.current(pr), needQueued(pr)); err != nil {
		return err
	}
	for _, e := range pr.queueEntry().upToHere() {
		leaveQueue(e.pr)
		e.pr.updatedAt = c.now()
		enqueuer := &call{Hub: c.Hub, by: e.by}
		err := enqueuer.mayMerge(e.pr, "", "MergePullRequest")
		if err == nil {
			err = enqueuer.putMerge(e.pr, mergeRequest{method: cmp.Or(pr.rules().Queue, "merge")})
		}
		if err != nil && asAPIError(err).Type == "INTERNAL" {
			return err
		}
	}
	return nil
}
