package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/shared/failure"
)

// Cancellation gives up an operation that waits.
type Cancellation struct {
	Reason string
	// Undo first compensates the effects that stand. If that fails, the operation stays in quarantine.
	Undo bool
}

// Cancelled is the dossier of a cancelled operation, and what became of the items that it waited for.
type Cancelled struct {
	Result
	ItemsCancelled int `json:"items_cancelled,omitempty"`
	// ItemsOpen counts those that go on, and Refusals says why for the first few.
	ItemsOpen int           `json:"items_open,omitempty"`
	Refusals  []advice.Text `json:"refusals,omitempty"`

	mu sync.Mutex
	// withEffects counts the cancelled items whose effects stand.
	withEffects int
}

const parallelItems, namedItems = 8, 10

// Cancel abandons an operation that waits, and then its open items. It is safe to repeat, and then goes on with
// the items that are left. An error beside a Cancelled means that some may be.
func (o *Operator) Cancel(ctx context.Context, t Target, c Cancellation) (*Cancelled, error) {
	if _, err := note(reasonField, c.Reason); err != nil {
		return nil, err
	}
	_, r, err := o.lookUp(ctx, t)
	if err != nil {
		return nil, err
	} else if r == nil {
		return nil, noDossier(t, nil)
	}
	done := &Cancelled{}
	// The parent goes first, so that it starts no further items and does not go on without these.
	if r, done.Unchanged, err = o.cancel(ctx, r, c, func(r *operation.Record) error {
		if err := o.unchanged(t, r); err != nil {
			return err
		}
		return cancellable(r)
	}); err != nil {
		return nil, err
	}
	done.Dossier = o.records.Describe(r)
	done.Warning = standingEffects(done.Dossier)
	if err := errors.Join(o.records.DeleteSignals(ctx, r.Handle()), o.cancelItems(ctx, r, c, done)); err != nil {
		return done, fmt.Errorf("it is cancelled, but its signals or items may be left; cancel it again: %w", err)
	}
	if done.withEffects > 0 {
		done.Warning = advice.Join(done.Warning, advice.Words(fmt.Sprintf("%d of its cancelled items have effects that stand, or may stand", done.withEffects)))
	}
	if done.ItemsOpen > 0 {
		return done, refuseWith(r, advice.ItemsLeftOpen(advice.Scope{Workflow: r.Workflow(), ID: r.ID()}, done.ItemsOpen))
	}
	return done, nil
}

func cancellable(r *operation.Record) error {
	switch {
	case r.Progress() == operation.Succeeded:
		return refuse(r, "it has already completed")
	case r.Waiter() != nil, r.Closed(), r.Failure().Code == operation.CodeCancelled:
		return nil
	case r.HasDossier():
		return refuseWith(r, advice.NotWaiting(advice.Scope{Workflow: r.Workflow(), ID: r.ID()}))
	}
	return refuse(r, "it is running, and can be cancelled only while it waits")
}

// cancel abandons one operation, unless allowed refuses that. It reports whether it was closed before.
func (o *Operator) cancel(ctx context.Context, r *operation.Record, c Cancellation, allowed func(*operation.Record) error) (_ *operation.Record, unchanged bool, err error) {
	closure := operation.Closure{Outcome: operation.OutcomeAbandoned, Reason: operation.CleanNote(c.Reason)}
	stored := false
	r, err = o.records.Apply(ctx, r, func(r *operation.Record) error {
		if err := allowed(r); err != nil {
			return err
		}
		if unchanged = r.Closed(); unchanged {
			return store.ErrUnchanged
		}
		undoes := c.Undo && (len(r.StepsWhere(operation.Step.Stands)) > 0 || r.HasUnsettled())
		if err := o.needsWorker(r); undoes && err != nil {
			return err
		}
		if !r.HasDossier() {
			stored = true
			if err := o.openDossier(ctx, r); err != nil {
				return err
			}
		}
		if r.State() == operation.RetryWait {
			// It must not wake up between an undo and its end, nor be remembered for a failure that it had got past.
			r.Quarantine(cancelledAt(r), o.act())
		}
		if !undoes {
			r.Close(closure, o.act())
		}
		return nil
	})
	if stored && r.Closed() && !r.HasDossier() {
		// It completed meanwhile, and its worker may have tidied up before the payload was stored.
		err = errors.Join(err, o.records.DeleteContent(ctx, r.Handle()))
	}
	if err != nil {
		return nil, false, err
	}
	if o.records.FollowUp(ctx, r, o.name); r.Closed() {
		return r, unchanged, nil
	}
	_, err = o.Abandon(ctx, Target{Workflow: r.Workflow(), ID: r.ID()}, Abandonment{Reason: c.Reason, Undo: true})
	if refusal, refused := errors.AsType[*Refusal](err); refused && r.State() == operation.Quarantined {
		refusal.Reason = advice.Join(refusal.Reason, advice.NotUndone(advice.Scope{Workflow: r.Workflow(), ID: r.ID()}))
	}
	if err != nil {
		return nil, false, err
	}
	r, err = o.records.Load(ctx, r.Handle())
	return r, false, err
}

// openDossier quarantines a healthy operation, so that its dossier can keep the reason and the effects that stand.
func (o *Operator) openDossier(ctx context.Context, r *operation.Record) error {
	arrival, err := intake.Resume(ctx, o.env, r)
	if err != nil {
		return err
	} else if arrival == nil {
		return refuse(r, "it is running, and can be cancelled only while it waits")
	}
	if !r.HasBlobs() {
		// If a worker wins the race for it, that worker then deletes what is stored here.
		r.ExpectBlobs()
		if err := o.records.Save(ctx, r); err != nil {
			return err
		}
	}
	if err := o.secure(ctx, r, arrival); err != nil {
		return err
	}
	r.Quarantine(cancelledAt(r), o.act())
	return nil
}

func cancelledAt(r *operation.Record) operation.Failure {
	wait, _ := r.Wait()
	return operation.Explain(r.Workflow(), wait.Name, failure.FamilyBusiness, operation.CodeCancelled, "an operator cancelled it")
}

// cancelItems cancels the open items of the Maps that a parent has not got past, and theirs.
func (o *Operator) cancelItems(ctx context.Context, parent *operation.Record, c Cancellation, done *Cancelled) error {
	var handles []operation.Handle
	for _, step := range parent.OpenMaps() {
		var outcomes []executor.ItemOutcome
		saved, err := o.records.Read(ctx, step.Output)
		if err == nil {
			err = json.Unmarshal(saved, &outcomes)
		}
		if err != nil {
			return fmt.Errorf("read which items %s has: %w", step.Name, err)
		}
		for _, outcome := range outcomes {
			if outcome.Result == nil {
				handles = append(handles, operation.HandleOf(parent.Workflow(), outcome.ID))
			}
		}
	}
	items, err := o.records.LoadMany(ctx, handles)
	if err != nil {
		return err
	}
	return o.env.Try(len(items), parallelItems, func(i int) error {
		if items[i] == nil {
			// It was never started, and now never will be.
			return nil
		}
		r, unchanged, err := o.cancel(ctx, items[i], c, func(r *operation.Record) error { return o.unchanged(Target{}, r) })
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			done.leftOpen(refusal)
			return nil
		} else if err != nil || r.State() != operation.Abandoned {
			return err
		}
		if !unchanged {
			done.closed(o.records.Describe(r))
		}
		if r.HasWaited() {
			err = o.records.DeleteSignals(ctx, r.Handle())
		}
		return errors.Join(err, o.cancelItems(ctx, r, c, done))
	})
}

func (c *Cancelled) closed(item *operation.Dossier) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ItemsCancelled++; len(item.Effects) > 0 {
		c.withEffects++
	}
}

func (c *Cancelled) leftOpen(why *Refusal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ItemsOpen++; c.ItemsOpen <= namedItems {
		c.Refusals = append(c.Refusals, advice.OfError(why))
	}
}
