package simulation

import (
	"slices"

	"github.com/reprise/reprise/internal/core/config"
)

// requested checks an effect's request as it is sent. Known is the earlier
// entry against which the target will deduplicate it, if any.
func (c *checker) requested(o *tracked, e effect, known *entry) {
	c.running(o)
	// An adopted operation has no lease, and may be abandoned at any point of its replay.
	c.require(o.record != nil && o.record.closure == "" || o.flow.work == nil && o.givenUp, checkDoubled, o, "sent effect %s while it was closed or unrecorded", e.name)
	for _, earlier := range o.entries {
		if earlier.purpose == e.purpose && earlier != known && c.w.now < earlier.undoneAt && (!earlier.spare || earlier.name == e.name) {
			c.require(false, checkDoubled, o, "sent effect %s again, though %s stands or is on its way (lands at %s)", e.name, earlier.name, earlier.landsAt)
		}
	}
	if c.w.current.role == roleWorker && !o.flow.breaker && !o.granted {
		o.spent.requests++
		// Each attempt, of the workflow's budget and of truncation's, may be followed by its resends.
		c.require(o.spent.requests <= (maxAttempts+2)*(1+maxLookups), checkUnbounded, o, "sent %d requests on one budget", o.spent.requests)
	}
	if h := o.flow.settings.HTTP; h != nil && h.Evidence.By == config.ProofLookup && o.state != "needs_reconciliation" {
		o.confirmer = c.w.current
	}
	c.inOrder(o)
}

// inOrder demands that no operation sends an effect after a later one of its group has.
func (c *checker) inOrder(o *tracked) {
	stepsAside := o.flow.settings.Ordering == config.OrderAdvance && o.state != ""
	if o.overtakenBy != nil && !stepsAside {
		c.require(false, checkOrder, o, "sent an effect after %s (%s), which was sent later in its group", o.overtakenBy.order.ID, o.overtakenBy.handle)
	}
	for _, earlier := range o.ahead {
		earlier.overtakenBy = o
	}
}

func (c *checker) mayUndo(o *tracked, e *entry) bool {
	return c.require(e != nil && e.undoneAt == never, checkDoubled, o, "undid an effect that never stood, or was already undone")
}

func (c *checker) allUndone(o *tracked) {
	standing := slices.ContainsFunc(o.entries, func(e *entry) bool { return c.w.now < e.undoneAt })
	c.require(!standing, checkLost, o, "was abandoned with its effects undone, and the target still has one")
}

func (c *checker) lookedUp(o *tracked) {
	if p := c.w.current; p == o.confirmer {
		o.confirmer = nil
	} else if p.role == roleWorker && !o.flow.breaker {
		o.spent.lookups++
		c.require(o.spent.lookups <= maxLookups, checkUnbounded, o, "had one effect looked up %d times", o.spent.lookups)
	}
}
