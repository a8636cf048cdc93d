package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Describe returns the dossier of a record that has one.
func (s Records) Describe(r *operation.Record) *operation.Dossier {
	return s.asRead(s.asStored(r))
}

func (s Records) asStored(r *operation.Record) *operation.Dossier {
	return r.Dossier(s.env.Config.Workflows[r.Workflow()], s.env.Blobs.URI)
}

// asRead adds what a deployment can change without a write to the dossier.
func (s Records) asRead(d *operation.Dossier) *operation.Dossier {
	if s.env.Config.Workflows[d.WorkflowName] == nil {
		d.MarkGone()
	}
	return d
}

// Position orders dossiers by their first failure, and is the cursor of a listing.
func Position(d *operation.Dossier) string {
	return sortable(d.FirstFailedAt) + "#" + string(d.IdempotencyKey)
}

func dossierKey(h operation.Handle) port.Key {
	return port.Key{Table: port.Dossiers, Partition: string(h), Sort: "dossier"}
}

// historyEntry holds the events of one revision. It is written once and never changed.
type historyEntry struct {
	Format int               `json:"format"`
	Events []operation.Event `json:"events"`
}

func historyQuery(h operation.Handle) port.Query {
	return port.Query{Table: port.Dossiers, Partition: string(h), After: "history#", Limit: 100}
}

func (s Records) dossierWrites(r *operation.Record, token string) ([]port.Write, error) {
	d := s.asStored(r)
	data, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	h := r.Handle()
	shard, _ := r.Shard()
	indexes := map[port.Index]port.IndexKey{port.ByList: {Partition: sharded(listPrefix(r.Workflow(), r.Closed()), shard), Sort: Position(d)}}
	if !r.Closed() {
		indexes[port.ByCause] = port.IndexKey{Partition: sharded(d.Cause, shard), Sort: Position(d)}
	}
	if due := s.DueAt(r); !due.IsZero() {
		indexes[port.ByDue] = port.IndexKey{Partition: duePartition(r.Closed(), shard), Sort: sortable(due) + "#" + string(h)}
	}
	writes := []port.Write{{Item: port.Item{Key: dossierKey(h), Token: token, Data: data, Indexes: indexes}}}
	events := r.Unsaved().Events
	if len(events) == 0 {
		return writes, nil
	}
	if data, err = json.Marshal(historyEntry{Format: operation.Format, Events: events}); err != nil {
		return nil, err
	}
	key := port.Key{Table: port.Dossiers, Partition: string(h), Sort: fmt.Sprintf("history#%010d", r.Revision())}
	return append(writes, port.Write{Item: port.Item{Key: key, Token: token, Data: data}}), nil
}

// Dossier reads one dossier, or returns ErrNotFound.
func (s Records) Dossier(ctx context.Context, h operation.Handle) (*operation.Dossier, error) {
	item, err := s.env.Store.Get(ctx, dossierKey(h))
	if err != nil {
		return nil, err
	}
	return s.decodeDossier(item)
}

// Dossiers reads many dossiers, in order. One that does not exist is nil.
func (s Records) Dossiers(ctx context.Context, handles []operation.Handle) ([]*operation.Dossier, error) {
	dossiers := make([]*operation.Dossier, 0, len(handles))
	for some := range slices.Chunk(handles, readBatch) {
		keys := make([]port.Key, len(some))
		for i, h := range some {
			keys[i] = dossierKey(h)
		}
		items, err := s.env.Store.GetMany(ctx, keys)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			var d *operation.Dossier
			if item, stored := items[key]; stored {
				if d, err = s.decodeDossier(item); err != nil {
					return nil, err
				}
			}
			dossiers = append(dossiers, d)
		}
	}
	return dossiers, nil
}

func (s Records) decodeDossier(item port.Item) (*operation.Dossier, error) {
	var d operation.Dossier
	err := operation.Decode("dossier "+item.Partition, item.Data, &d)
	d.MendAdvice()
	return s.asRead(&d), err
}

// History returns a dossier's events, oldest first.
func (s Records) History(ctx context.Context, h operation.Handle) ([]operation.Event, error) {
	var events []operation.Event
	for item, err := range s.env.Items(ctx, historyQuery(h)) {
		var entry historyEntry
		if err == nil {
			err = operation.Decode("the history of "+string(h), item.Data, &entry)
		}
		if err != nil {
			return nil, err
		}
		events = append(events, entry.Events...)
	}
	return events, nil
}

// sortable writes a time so that byte order is time order.
func sortable(t time.Time) string { return fmt.Sprintf("%014d", max(0, t.UnixMilli())) }
