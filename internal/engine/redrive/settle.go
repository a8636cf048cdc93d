package redrive

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// settleLimit keeps the stopped runs from starving the sweeper's other duties.
const settleLimit = 10 * time.Second

// unsettled reports whether outcomes are still to come that no execution will count.
func (r *Run) unsettled() bool { return r.Status != Running && r.Members[inFlight] > 0 }

// settleStopped brings the counts of paused, halted and cancelled runs up to date. It sends nothing.
func settleStopped(ctx context.Context, env *store.Env) (err error) {
	until := env.Now().Add(settleLimit)
	for item, listErr := range env.Items(ctx, port.Query{Table: port.Dossiers, Index: port.ByDue, Partition: unsettledRuns, Limit: 50}) {
		if listErr != nil || env.Now().After(until) {
			return errors.Join(err, listErr)
		}
		_, settleErr := update(ctx, env, item.Indexes[port.ByDue].Sort, func(run *Run) ([]*page, error) { return settle(ctx, env, run) })
		// The index may still list a run that has been purged.
		if !errors.Is(settleErr, port.ErrNotFound) {
			err = errors.Join(err, settleErr)
		}
	}
	return err
}

func settle(ctx context.Context, env *store.Env, run *Run) ([]*page, error) {
	if !run.unsettled() {
		return nil, store.ErrUnchanged
	}
	d := newDriver(env, run)
	if err := d.observe(ctx); err != nil {
		return nil, err
	}
	pages := d.dirtyPages()
	if len(pages) == 0 {
		return nil, store.ErrUnchanged
	}
	// A failure is judged only once, so one that calls for a halt must halt a paused run now.
	if run.Stop.Status != run.Status {
		d.stop()
	}
	run.Step++
	return pages, nil
}
