package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/store/port"
)

// faultyStore is the stack's store, with DynamoDB's ways of failing.
type faultyStore struct{ w *world }

var errContention = errors.New("the transaction kept colliding with others")

func (s faultyStore) Get(ctx context.Context, key port.Key) (item port.Item, err error) {
	err = s.w.call("get", key.Partition, troubledFactor/2, func() (err error) {
		item, err = s.w.direct.Store.Get(ctx, key)
		return err
	})
	return unlessFailed(item, err)
}

func (s faultyStore) GetMany(ctx context.Context, keys []port.Key) (items map[port.Key]port.Item, err error) {
	err = s.w.call("get", "many", 1, func() (err error) {
		items, err = s.w.direct.Store.GetMany(ctx, keys)
		return err
	})
	return unlessFailed(items, err)
}

func unlessFailed[T any](value T, err error) (T, error) {
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

func (s faultyStore) Write(ctx context.Context, writes ...port.Write) error {
	w, p, first := s.w, s.w.current, writes[0]
	conditional, factor := first.IfAbsent || first.IfToken != "", 1.0
	if len(writes) > 2 {
		factor = troubledFactor
	} else if first.Item.Partition == "schedules" {
		factor = firingFactor
	}
	return w.call("write", first.Item.Partition, factor, func() error {
		switch {
		case len(writes) > 1 && w.strikes(transactionConflict):
			return errContention
		case conditional && w.strikesMore(lateWrite, factor):
			w.after(w.between(0, pick(w, time.Second, 2*time.Minute)), func() { _ = s.apply(ctx, p, writes) })
			return errNoReply
		}
		err := s.apply(ctx, p, writes)
		if err == nil && conditional && w.strikesMore(repeatedWrite, factor) && w.spend(w.between(0, 3*time.Second)) {
			return s.apply(ctx, p, writes)
		}
		return err
	})
}

func (s faultyStore) apply(ctx context.Context, by *process, writes []port.Write) error {
	w := s.w
	if w.over {
		return errDead
	}
	var behind []laggingEntry
	for _, write := range writes {
		if write.Item.Indexes != nil && !s.lags(write.Item.Key) && w.strikes(staleIndex) {
			shown, _ := w.direct.Store.Get(context.WithoutCancel(ctx), write.Item.Key)
			behind = append(behind, laggingEntry{write.Item.Key, shown, w.now + w.between(0, 2*time.Minute)})
		}
	}
	err := w.direct.Store.Write(context.WithoutCancel(ctx), writes...)
	if _, conflict := errors.AsType[*port.ConflictError](err); err == nil {
		w.lagging = append(w.lagging, behind...)
		w.check.written(by, writes)
	} else if !conflict {
		w.check.fail(checkPorts, "the store refused a write: %v", err)
	}
	return err
}

// laggingEntry is an item that the indexes show as it once was, or not at all.
type laggingEntry struct {
	key   port.Key
	shown port.Item
	until time.Duration
}

func (s faultyStore) lags(key port.Key) bool {
	return slices.ContainsFunc(s.w.lagging, func(e laggingEntry) bool { return e.key == key && s.w.now < e.until })
}

func (s faultyStore) Query(ctx context.Context, query port.Query) (items []port.Item, err error) {
	// Most queries are one shard of many, so at the usual chances few listings would finish.
	err = s.w.call("query", query.Partition, 0.3, func() (err error) {
		if query.Index == "" {
			items, err = s.w.direct.Store.Query(ctx, query)
		} else {
			items, err = s.queryIndex(ctx, query)
		}
		return err
	})
	return unlessFailed(items, err)
}

func (s faultyStore) queryIndex(ctx context.Context, query port.Query) ([]port.Item, error) {
	w, wider := s.w, query
	w.lagging = slices.DeleteFunc(w.lagging, func(e laggingEntry) bool { return w.now >= e.until })
	wider.Limit += len(w.lagging)
	items, err := w.direct.Store.Query(ctx, wider)
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item port.Item) bool { return s.lags(item.Key) })
	for i := range w.lagging {
		shown := &w.lagging[i].shown
		at := shown.Indexes[query.Index]
		if at.Partition == query.Partition && at.Sort > query.After && (query.Before == "" || at.Sort < query.Before) {
			items = append(items, *shown)
		}
	}
	slices.SortFunc(items, func(a, b port.Item) int {
		return strings.Compare(a.Indexes[query.Index].Sort, b.Indexes[query.Index].Sort)
	})
	if query.Descending {
		slices.Reverse(items)
	}
	return items[:min(len(items), query.Limit)], nil
}

type blobs struct{ w *world }

func (b blobs) Put(ctx context.Context, key string, data []byte) error {
	return b.w.call("put", key, troubledFactor/2, func() error { return b.w.direct.Blobs.Put(ctx, key, data) })
}

func (b blobs) Get(ctx context.Context, key string) (data []byte, err error) {
	err = b.w.call("fetch", key, troubledFactor/2, func() (err error) {
		data, err = b.w.direct.Blobs.Get(ctx, key)
		return err
	})
	return unlessFailed(data, err)
}

func (b blobs) DeletePrefix(ctx context.Context, prefix string) error {
	return b.w.call("erase", prefix, 1, func() error {
		b.w.check.erasing(prefix)
		return b.w.direct.Blobs.DeletePrefix(ctx, prefix)
	})
}

func (b blobs) URI(key string) string { return b.w.direct.Blobs.URI(key) }
