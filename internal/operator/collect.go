package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Collected counts what Collect did.
type Collected struct {
	// Messages counts those taken from the queues, and Waits the waiting operations that got a dossier.
	Messages int `json:"messages"`
	Waits    int `json:"waits"`
	// Opened counts all new dossiers. A message whose operation had one, or had ended, opens none.
	Opened int `json:"opened"`
	// Busy counts the messages and operations that a worker still holds.
	Busy int `json:"busy,omitempty"`
}

const (
	collectBatch = 10
	// collectHide is how long a message stays hidden if the process dies with it.
	collectHide = time.Minute
)

// Collect gives a dossier to every waiting operation and queued message of a workflow that is gone, so that they
// can be read, moved and abandoned. A message is deleted only once its dossier is stored, so it is safe to repeat.
func (o *Operator) Collect(ctx context.Context, workflow string) (Collected, error) {
	c := collector{Operator: o}
	workflow, err := o.WorkflowNamed(ctx, workflow)
	if err != nil {
		return c.done, err
	} else if o.Deployed(workflow) {
		return c.done, usagef("workflow %s is deployed, and its own worker takes its messages", workflow)
	}
	if c.former, err = o.former(ctx, workflow); err != nil {
		return c.done, err
	}
	err = c.waiters(ctx)
	for _, queue := range c.former.Queues() {
		if err == nil {
			err = c.drain(ctx, queue)
		}
	}
	return c.done, err
}

type collector struct {
	*Operator
	done   Collected
	former *store.Former
}

func (c *collector) waiters(ctx context.Context) error {
	shards, err := c.records.Shards(ctx)
	if err != nil {
		return err
	}
	for shard := range shards {
		for listed, err := range c.records.Waiters(ctx, shard, time.Time{}) {
			if err == nil && listed.WorkflowName == c.former.Name {
				err = c.waiter(ctx, listed)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) waiter(ctx context.Context, listed store.Listed) error {
	r, err := c.records.Lookup(ctx, listed.IdempotencyKey)
	if err != nil {
		return err
	}
	if stale, err := c.records.DropIfStale(ctx, listed, r); stale {
		return err
	}
	opened, err := c.strand(ctx, r, nil)
	if opened {
		c.done.Opened, c.done.Waits = c.done.Opened+1, c.done.Waits+1
	}
	return c.unlessBusy(err)
}

func (c *collector) unlessBusy(err error) error {
	if errors.Is(err, errLeased) {
		c.done.Busy++
		return nil
	}
	return err
}

func (c *collector) drain(ctx context.Context, queue port.Queue) error {
	if !c.former.Remembered {
		depth, err := c.env.Queues.Depth(ctx, queue)
		if n := depth.Waiting + depth.InFlight; n > 0 {
			// Under another id, a message whose operation has begun would run again from the start.
			return fmt.Errorf("the settings that gave the messages of %s their ids are not known, so %d stay in their queue", queue.Workflow, n)
		} else if errors.Is(err, port.ErrNotFound) {
			return nil
		}
		return err
	}
	for {
		messages, err := c.env.Queues.Receive(ctx, queue, collectBatch, collectHide)
		if errors.Is(err, port.ErrNotFound) {
			return nil
		} else if len(messages) == 0 {
			return err
		}
		for _, m := range messages {
			if err = c.file(ctx, m); err == nil {
				err = c.env.Queues.Delete(ctx, queue, m.Receipt)
			}
			if err == nil {
				c.done.Messages++
			} else if busy := errors.Is(err, errLeased); busy && queue.FIFO {
				// The messages behind it must not overtake it.
				return c.unlessBusy(err)
			} else if err = c.unlessBusy(err); err != nil {
				return err
			}
		}
	}
}

// file reads a message as its worker would have, so that it finds the record of an operation that has begun.
func (c *collector) file(ctx context.Context, m message.Incoming) error {
	if reference, ok := intake.Reference(c.former.Workflow, m); ok {
		// It carries no payload, and its operation has a dossier or is among the waiters.
		if r, err := c.records.Lookup(ctx, reference.Handle); r != nil || err != nil {
			return err
		}
	}
	for _, arrival := range intake.Read(c.former.Workflow, m) {
		r, err := arrival.Admit(ctx, c.env, c.former.Workflow)
		if err != nil {
			return err
		}
		opened, err := c.strand(ctx, r, &arrival)
		if err != nil {
			return err
		} else if opened {
			c.done.Opened++
		}
	}
	return nil
}

// strand quarantines an open operation that has no dossier. The arrival is nil if the record keeps its own message.
func (o *Operator) strand(ctx context.Context, r *operation.Record, arrival *intake.Arrival) (opened bool, err error) {
	_, err = o.records.Apply(ctx, r, func(r *operation.Record) (err error) {
		if opened = !r.Closed() && !r.HasDossier(); !opened {
			return store.ErrUnchanged
		}
		if err := o.unchanged(Target{}, r); err != nil {
			return err
		}
		a, why := arrival, operation.WorkflowGone(r.Workflow())
		if a == nil {
			if a, err = intake.Resume(ctx, o.env, r); err != nil {
				return err
			} else if a == nil {
				return refuse(r, "its payload is in a message that is still queued; collect its workflow first")
			}
		}
		if a.Problem != nil {
			why = *a.Problem
		}
		if err := o.secure(ctx, r, a); err != nil {
			return err
		}
		r.Quarantine(why, o.act())
		return nil
	})
	return opened && err == nil, err
}

// secure stores an arrival's payload and opens its dossier, whether its workflow is deployed or gone.
func (o *Operator) secure(ctx context.Context, r *operation.Record, a *intake.Arrival) error {
	c, err := o.settingsWith(ctx, r.Workflow())
	if err != nil {
		return err
	}
	w, err := c.Workflow(r.Workflow())
	if err != nil {
		return err
	}
	return a.Secure(ctx, o.env, w, r)
}
