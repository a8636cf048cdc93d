package redrive

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// maxSamples limits the members that are remembered for each cause to the size
// of the largest first stage.
const maxSamples = 5

// freeze adds one page of members. Each operation is marked first and the page is written last,
// so a freeze that is cut short finds its marks and writes the same page again.
func (d *driver) freeze(ctx context.Context) error {
	run := d.run
	if err := d.prepareSelector(ctx); err != nil {
		return err
	}
	candidates, cursor, err := d.selector.next(ctx, run.Cursor)
	if err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, run.leavesOut)
	if room := run.Request.Filter.Limit - run.Initial; run.Request.Filter.Limit > 0 && len(candidates) >= room {
		candidates, cursor = candidates[:room], ""
	}
	if err := d.env.Try(len(candidates), parallelWrites, func(i int) error { return d.mark(ctx, &candidates[i]) }); err != nil {
		return err
	}

	p := &page{Format: operation.Format, Number: run.Pages, dirty: true}
	for _, c := range candidates {
		if !run.leavesOut(c) {
			d.enrol(p, c)
		}
	}
	if len(p.Members) > 0 {
		d.pages[p.Number] = p
		run.Pages++
	}
	if run.Cursor = cursor; cursor == "" {
		run.enter(port.PhaseRehearse)
	}
	return nil
}

// leavesOut reports whether the candidate was refused. It remembers a run that held it, which explains an empty set.
func (r *Run) leavesOut(c candidate) bool {
	if holder := c.refusal.Holder(); holder != "" && holder != r.ID {
		count(&r.HeldBy, holder, 1)
	}
	return c.refusal != ""
}

func (d *driver) prepareSelector(ctx context.Context) error {
	if d.selector != nil {
		return nil
	}
	request := d.run.Request
	if err := errors.Join(d.readList(ctx, d.run.IDs, &request.Filter.IDs), d.readList(ctx, d.run.Shown, &request.Shown)); err != nil {
		return err
	}
	d.selector = newSelector(d.env, request, d.run.ID)
	d.selector.done = func(r *operation.Record) bool { return d.owns(r) && r.Replay().Page < d.run.Pages }
	return nil
}

// readList leaves the list alone if the run has no such blob.
func (d *driver) readList(ctx context.Context, blob string, list *[]string) error {
	if blob == "" {
		return nil
	}
	data, err := d.records.GetBlob(ctx, blob)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, list)
}

// mark claims the operation for the run, or sets the candidate's refusal.
func (d *driver) mark(ctx context.Context, c *candidate) (err error) {
	request := d.run.Request
	c.Record, err = d.records.Apply(ctx, c.Record, func(r *operation.Record) (err error) {
		if d.owns(r) && r.Replay().Page == d.run.Pages {
			return store.ErrUnchanged
		}
		if d.owns(r) {
			c.refusal = advice.TakenByRun
			return store.ErrUnchanged
		}
		if c.refusal, err = d.selector.refuses(ctx, r); err != nil {
			return err
		} else if c.refusal != "" {
			return store.ErrUnchanged
		}
		correctIfQuarantined(r, request.Kind, request.Fixed, d.env.Act(d.run.StartedBy))
		r.Enrol(d.run.ID, d.run.Pages)
		return nil
	})
	if errors.Is(err, port.ErrNotFound) {
		c.refusal, err = advice.AlreadyClosed, nil
	}
	return err
}

func correctIfQuarantined(r *operation.Record, kind, note string, act operation.Act) {
	switch {
	case r.State() != operation.Quarantined || r.HasUnsettled():
	case movedWithGroup(r):
		r.Move(operation.Corrected, act, "it goes with its group")
	default:
		r.Correct(operation.Correction{Kind: kind, Note: note}, act)
	}
}

func (d *driver) enrol(p *page, c candidate) {
	run, f := d.run, c.Failure()
	state := pending
	if c.HasUnsettled() {
		state = unreconciled
	}
	place := Place{Page: p.Number, Index: len(p.Members)}
	p.Members = append(p.Members, member{Handle: c.Handle(), State: state})
	run.Initial++
	count(&run.Members, state, 1)

	if !slices.Contains(run.KnownCodes, f.Code) && len(run.KnownCodes) < maxCodes {
		run.KnownCodes = append(run.KnownCodes, f.Code)
	}
	cause := tallyCause(&run.Causes, c.Record)
	// Samples go first, and an adopted queue has no lines to say which of a FIFO group may.
	overtakes := c.IsAdopted() && run.Initial > 1 && kind.Of(d.env, c.Workflow()).ReplaysInOrder()
	if len(cause.Samples) < maxSamples && !c.follows && !overtakes {
		cause.Samples = append(cause.Samples, place)
	}
}

// tallyCause counts the operation under its cause. Beyond maxCauses they share one entry.
func tallyCause(causes *[]Cause, r *operation.Record) *Cause {
	f := r.Failure()
	counted := Cause{Cause: f.Cause, Workflow: r.Workflow(), Code: f.Code, Step: f.Step}
	find := func() int { return slices.IndexFunc(*causes, func(c Cause) bool { return c.Cause == counted.Cause }) }
	i := find()
	if i < 0 && len(*causes) >= maxCauses {
		counted = Cause{Cause: "other"}
		i = find()
	}
	if i < 0 {
		i, *causes = len(*causes), append(*causes, counted)
	}
	(*causes)[i].Count++
	return &(*causes)[i]
}
