package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Signal is the first word on one wait: a sender's, or the worker's that the wait has run out. It has an item of
// its own, since it may come before the record exists, or while a worker holds that.
type Signal struct {
	Format  int             `json:"format"`
	Data    json.RawMessage `json:"data,omitempty"`
	By      string          `json:"by,omitempty"`
	At      time.Time       `json:"at"`
	Expired bool            `json:"expired,omitempty"`
}

// Exists tells a signal from the zero value of a Document that has none.
func (s Signal) Exists() bool { return !s.At.IsZero() }

const signalPrefix = "signal#"

// Signal reads the signal for a round of the wait with that name.
func (s Records) Signal(ctx context.Context, h operation.Handle, name string, round int) (*Document[Signal], error) {
	signal := &Document[Signal]{
		Key: port.Key{Table: port.Idempotency, Partition: string(h), Sort: fmt.Sprintf("%s%d#%s", signalPrefix, round, name)}, Name: "a signal",
		ExpiresAt: func(signal Signal) (never time.Time) {
			if signal.Expired {
				// The record remembers that by then. A sender's signal stays until its operation has ended.
				return signal.At.Add(s.env.Config.Retention.Std()).Truncate(time.Second)
			}
			return never
		},
	}
	return signal, signal.Load(ctx, s.env)
}

// DeleteSignals removes a closed operation's signals, so that none reaches a later one with its id.
func (s Records) DeleteSignals(ctx context.Context, h operation.Handle) error {
	return s.env.DeleteAll(ctx, signalsQuery(h))
}

func signalsQuery(h operation.Handle) port.Query {
	return port.Query{Table: port.Idempotency, Partition: string(h), After: signalPrefix, Before: signalPrefix + "~", Limit: port.MaxWrites}
}

// earlySignal is an entry of the list by which the sweeper finds signals that no operation ever took.
type earlySignal struct {
	Format int              `json:"format"`
	Handle operation.Handle `json:"handle"`
	Sort   string           `json:"sort"`
	Token  string           `json:"token"`
}

const earlySignalsPartition = "signals"

// listEarly returns the write of an entry that is due after the retention.
func (s Records) listEarly(e earlySignal) port.Write {
	data, _ := json.Marshal(e)
	sort := sortable(s.env.Now().Add(s.env.Config.Retention.Std())) + "#" + e.Token
	return port.Write{Item: port.Item{Key: port.Key{Table: port.Idempotency, Partition: earlySignalsPartition, Sort: sort}, Token: e.Token, Data: data}}
}

// SaveEarly saves a signal that nothing waits for yet. It returns a *port.ConflictError if another came first.
func (s Records) SaveEarly(ctx context.Context, box *Document[Signal], signal Signal) error {
	write, err := box.Write(s.env, signal)
	if err != nil {
		return err
	}
	return s.env.Commit(ctx, write, s.listEarly(earlySignal{operation.Format, operation.Handle(box.Key.Partition), box.Key.Sort, write.Item.Token}))
}

// ExpireSignals removes, until the deadline, the early signals whose retention is over. One whose operation is open
// stays for another retention.
func (s Records) ExpireSignals(ctx context.Context, deadline time.Time) error {
	for item, err := range s.env.Items(ctx, port.Query{Table: port.Idempotency, Partition: earlySignalsPartition, Before: sortable(s.env.Now()), Limit: 100}) {
		if err == nil {
			err = s.expireSignal(ctx, item)
		}
		if err != nil || s.env.Now().After(deadline) {
			return err
		}
	}
	return nil
}

func (s Records) expireSignal(ctx context.Context, item port.Item) error {
	var e earlySignal
	if err := operation.Decode("an early signal", item.Data, &e); err != nil {
		return err
	}
	r, err := s.Lookup(ctx, e.Handle)
	if err != nil {
		return err
	}
	write := port.Write{Action: port.Delete, Item: port.Item{Key: port.Key{Table: port.Idempotency, Partition: string(e.Handle), Sort: e.Sort}}, IfToken: e.Token}
	if r != nil && !r.Closed() {
		write = s.listEarly(e)
	}
	// A conflict means that the signal went with its operation.
	if err = s.env.Store.Write(ctx, write); err != nil {
		if _, gone := errors.AsType[*port.ConflictError](err); !gone {
			return err
		}
	}
	return s.env.Store.Write(ctx, port.Write{Action: port.Delete, Item: port.Item{Key: item.Key}})
}
