package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// atRest reports whether every operation is closed, every run has ended, every queue is empty and
// nothing has outlived its retention.
func (c *checker) atRest() bool {
	return c.closed+c.unborn == len(c.operations) && c.unpurged == 0 && c.awaited == 0 && c.stirring() == ""
}

func (c *checker) stirring() string {
	for _, id := range slices.Sorted(maps.Keys(c.runs)) {
		if run := c.runs[id].run; run != nil && !run.Status.Ended() {
			return fmt.Sprintf("run %s is %s", id, run.Status)
		}
	}
	for _, f := range c.w.flows {
		for _, s := range f.sources() {
			depth, err := c.w.direct.Queues.Depth(context.Background(), s.queue)
			if c.must(err); depth != (port.Depth{}) {
				return fmt.Sprintf("queue %+v holds %+v", s.queue, depth)
			}
		}
	}
	return ""
}

// final accounts for everything that was sent.
func (c *checker) final() {
	calm := c.w.now - c.w.began - faultyTime
	for _, o := range c.operations {
		if o.accounted {
			if o.state != "" {
				c.wasPurged(o)
			}
			continue
		}
		o.accounted = true
		// A stalled worker may claim a mended message that another has long since dropped as a duplicate.
		if o.surplus && o.record.revision == 1 {
			continue
		}
		// The claim of an item that never ran may land after its parent has been given up.
		if o.parent != nil && o.parent.givenUp && (o.record == nil || o.record.revision == 1 && len(o.steps) == 0) {
			continue
		}
		if !c.require(o.record != nil && (o.record.closure != "" || o.state != ""), checkLost, o, "is neither closed nor in a dossier") ||
			!c.require(o.record.closure != "", checkSettled, o, "is still open %s after the faults stopped", calm) {
			return
		}
		input := o.order
		if o.state != "" {
			input = c.finalDossier(o)
		}
		switch c.w.reached("operation " + o.record.outcome); {
		case o.items != nil && o.record.outcome == "completed":
			// Its items are accounted for one by one.
			c.w.reached("corrected message split")
		case o.record.outcome == "completed" || o.record.outcome == "unconfirmed":
			c.completed(o, input)
		default:
			c.require(o.givenUp && o.state == "abandoned", checkLost, o, "was given up, and no operator asked for that")
		}
	}
	if what := c.stirring(); what != "" {
		c.fail(checkSettled, "%s, %s after the faults stopped", what, calm)
	}
	c.noneWaits()
	c.counters()
}

// finalDossier checks a closed dossier, and returns the input as it was last corrected.
func (c *checker) finalDossier(o *tracked) (input order) {
	d, err := c.w.direct.Records().Dossier(context.Background(), o.handle)
	if !c.require(err == nil, checkLost, o, "has lost its dossier: %v", err) {
		return input
	}
	c.w.reached("operation with a dossier")
	o.inputReference = cmp.Or(d.OriginalInputReference, d.InputReference)
	c.unpurged++
	received := c.content(o.inputReference)
	c.require(operation.Fingerprint(received) == operation.Fingerprint([]byte(o.body)), checkLost, o, "no longer has the input that was sent")
	if o.state == "abandoned" {
		c.require(d.AbandonReason != "" && d.AbandonedBy != "" && d.Owner != "", checkLost, o, "was abandoned without a reason or an owner")
		return input
	}
	c.require(d.Evidence != "", checkLost, o, "was completed without evidence")
	c.require(json.Unmarshal(c.content(d.InputReference), &input) == nil, checkLost, o, "was completed on an input that cannot be read")
	return input
}

// content is what a dossier's reference points to, or nothing.
func (c *checker) content(reference string) []byte {
	stored := c.w.direct.Blobs
	data, _ := stored.Get(context.Background(), strings.TrimPrefix(reference, stored.URI("")))
	return data
}

// completed demands that the target has what the input asks for and nothing
// else, except for what a person chose to keep.
func (c *checker) completed(o *tracked, input order) {
	path := o.flow.path(input, o.record.version)
	standing := slices.DeleteFunc(slices.Clone(o.entries), func(e *entry) bool { return e.undoneAt != never })
	for _, wanted := range path {
		has := slices.ContainsFunc(standing, func(e *entry) bool { return e.effect == wanted && (e.kept || e.amount == input.Amount) })
		c.require(has, checkLost, o, "was completed, and the target does not have effect %s as asked", wanted.name)
	}
	for _, e := range standing {
		c.require(e.spare || slices.Contains(path, e.effect), checkDoubled, o, "was completed with effect %s standing unreviewed", e.name)
	}
}

// counters recounts the dossiers, and compares that with what a status would show.
func (c *checker) counters() {
	ctx, records := context.Background(), c.w.direct.Records()
	tally, err := records.Tally(ctx)
	c.must(err)
	difference := map[string]int64{}
	for g, n := range tally.Open {
		difference[fmt.Sprintln(g.Workflow, g.State, g.Family, g.Code, g.Cause, g.Step, g.Owner)] += n
	}
	for workflow, ledger := range tally.Ledger {
		difference[workflow+" entered"] += ledger["entered"] - c.closedBefore[workflow]
		difference[workflow+" left"] += ledger["left"] - c.closedBefore[workflow]
	}
	for _, o := range c.operations {
		if o.state == "" {
			continue
		}
		if difference[o.flow.name+" entered"]--; o.state == "completed" || o.state == "abandoned" {
			difference[o.flow.name+" left"]--
		} else if d, err := records.Dossier(ctx, o.handle); c.require(err == nil, checkLost, o, "has lost its dossier: %v", err) {
			difference[fmt.Sprintln(d.WorkflowName, d.CurrentState, d.FailureFamily, d.FailureCode, d.Cause, d.FailedStep, d.Owner)]--
		}
	}
	if maps.DeleteFunc(difference, func(_ string, n int64) bool { return n == 0 }); len(difference) > 0 {
		c.fail(checkCounters, "the counters exceed the dossiers by %v", difference)
	}
}
