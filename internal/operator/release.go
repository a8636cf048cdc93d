package operator

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind/adopt"
	"github.com/reprise/reprise/internal/store"
)

// StopAdopting is the first step of `reprise adopt release`: it pauses the
// draining of an adopted queue, so that Release can give its dead letters back.
func (o *Operator) StopAdopting(ctx context.Context, workflow string) error {
	w, err := o.Workflow(ctx, workflow)
	if err != nil {
		return err
	}
	if w.Parts().Worker {
		return fmt.Errorf("workflow %s is not adopted", w.Name)
	}
	return o.SetPaused(ctx, w.Name, true)
}

// Release returns an open dossier's dead letter to its queue as it was received, without any
// correction, and abandons the dossier.
func (o *Operator) Release(ctx context.Context, t Target) (*Result, error) {
	given := false
	_, result, err := o.change(ctx, t, func(r *operation.Record) error {
		w := o.env.Config.Workflows[r.Workflow()]
		switch {
		case r.Closed():
			return store.ErrUnchanged
		case w.Parts().Worker || !r.IsAdopted():
			return refuse(r, "it did not come from an adopted queue")
		case given:
			// The dead letter was already given back, and then the write lost a race.
			// Do not send it again.
		case r.Grant() != operation.NoGrant:
			return refuse(r, "its replay is with the consumer; run this again when that has ended")
		default:
			if err := adopt.GiveBack(ctx, o.env, w, r); err != nil {
				return err
			}
		}
		given = true
		r.Release(o.act())
		return nil
	})
	return result, err
}
