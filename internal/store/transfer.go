package store

import (
	"context"
	"errors"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// ErrTooManySignals reports that an operation's signals do not fit in the transaction that would move it.
var ErrTooManySignals = errors.New("it has too many signals to move in one write")

// Successor copies an open operation's content, and returns the record that takes its place in another workflow.
// Nothing points to the copies until Transfer, and making them again changes nothing.
func (s Records) Successor(ctx context.Context, r *operation.Record, to *config.Workflow, act operation.Act) (*operation.Record, error) {
	h, copies := operation.HandleOf(to.Name, r.ID()), map[string]string{}
	for _, key := range r.Blobs() {
		data, err := s.GetBlob(ctx, key)
		if err != nil {
			return nil, err
		}
		if copies[key], err = s.PutBlob(ctx, h, data); err != nil {
			return nil, err
		}
	}
	next := r.Successor(to, copies, act)
	return next, s.spill(ctx, next)
}

// Transfer saves a record that has just been closed, its successor and that one's signals, all or none. So at no time
// are both open, or neither. If the successor's id or its place in line is taken, the *StaleError has no Current.
func (s Records) Transfer(ctx context.Context, closed, next *operation.Record) error {
	if err := errors.Join(next.Check(), s.place(ctx, next)); err != nil {
		return err
	}
	token := s.env.NewToken()
	next.BeginWrite()
	writes, err := s.writes(ctx, next, token, true)
	if err != nil {
		return err
	}
	// The closed record needs a few writes of its own.
	const spare = 10
	signals, err := s.env.Store.Query(ctx, signalsQuery(closed.Handle()))
	if err != nil {
		return err
	} else if len(writes)+len(signals)+spare > port.MaxWrites {
		return ErrTooManySignals
	}
	for _, signal := range signals {
		signal.Partition, signal.Token = string(next.Handle()), token
		writes = append(writes, port.Write{Item: signal})
	}
	if err = s.Save(ctx, closed, writes...); err == nil {
		next.Written(token)
	}
	return err
}
