package dispatch

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise/reprise/internal/executor"
	"github.com/reprise/reprise/internal/operation"
)

// latency is added to every call of a port, once the backlog is in place.
type latency struct{ time.Duration }

func (l *latency) pass() { time.Sleep(l.Duration) }

// store is a map. It keeps no counters, and its index shows the backlog as it was before the run.
type store struct {
	*latency
	mu    sync.RWMutex
	items map[operation.Key]operation.Item
	index map[string][]operation.Item
}

func (s *store) Get(ctx context.Context, key operation.Key) (operation.Item, error) {
	found, _ := s.GetMany(ctx, []operation.Key{key})
	item, ok := found[key]
	if !ok {
		return item, operation.ErrNotFound
	}
	return item, nil
}

func (s *store) GetMany(_ context.Context, keys []operation.Key) (map[operation.Key]operation.Item, error) {
	s.pass()
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := make(map[operation.Key]operation.Item, len(keys))
	for _, key := range keys {
		if item, ok := s.items[key]; ok {
			found[key] = item
		}
	}
	return found, nil
}

func (s *store) Write(_ context.Context, writes ...operation.Write) error {
	s.pass()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, w := range writes {
		switch current, exists := s.items[w.Item.Key]; {
		case exists && (w.IfAbsent || w.IfToken != "" && w.IfToken != current.Token):
			return &operation.ConflictError{Write: i, Current: &current}
		case !exists && w.IfToken != "":
			return &operation.ConflictError{Write: i}
		}
	}
	for _, w := range writes {
		if w.Action == operation.Put {
			s.items[w.Item.Key] = w.Item
		} else {
			delete(s.items, w.Item.Key)
		}
	}
	return nil
}

func position(item operation.Item) string { return item.Indexes[operation.ByList].Sort }

func (s *store) buildIndex() {
	s.index = map[string][]operation.Item{}
	byPosition := func(a, b operation.Item) int { return strings.Compare(position(a), position(b)) }
	for _, item := range slices.SortedFunc(maps.Values(s.items), byPosition) {
		if key, listed := item.Indexes[operation.ByList]; listed {
			s.index[key.Partition] = append(s.index[key.Partition], item)
		}
	}
}

func (s *store) Query(_ context.Context, q operation.Query) (found []operation.Item, _ error) {
	s.pass()
	for _, item := range s.index[q.Partition] {
		if at := position(item); len(found) < q.Limit && at > q.After && (q.Before == "" || at < q.Before) {
			found = append(found, item)
		}
	}
	return found, nil
}

type blobs struct {
	operation.Blobs
	*latency
	content sync.Map
}

func (b *blobs) URI(key string) string { return "s3://bench/" + key }

func (b *blobs) Put(_ context.Context, key string, data []byte) error {
	b.pass()
	b.content.Store(key, data)
	return nil
}

func (b *blobs) Get(_ context.Context, key string) ([]byte, error) {
	b.pass()
	stored, _ := b.content.Load(key)
	if data, ok := stored.([]byte); ok {
		return data, nil
	}
	return nil, operation.ErrNotFound
}

// consumers is the queue and a fleet without limit: each batch that is sent goes straight to an
// invocation of its own. Calls go to the same real worker.
type consumers struct {
	operation.Queues
	operation.Workers
	*latency
	worker  *executor.Executor
	running sync.WaitGroup
}

func (c *consumers) Send(ctx context.Context, _ operation.Queue, messages []operation.Outgoing) []error {
	for batch := range slices.Chunk(messages, 10) {
		c.pass()
		delivered := make([]operation.Message, len(batch))
		for i, m := range batch {
			delivered[i] = operation.Message{ID: m.DedupID, Body: m.Body, Attributes: m.Attributes, Receives: 1}
		}
		c.running.Go(func() { c.worker.Batch(ctx, delivered) })
	}
	return make([]error, len(messages))
}

// Delay drops the message, so that the run halts for want of its outcome.
func (c *consumers) Delay(context.Context, operation.Queue, string, time.Duration) error { return nil }

func (c *consumers) Depth(context.Context, operation.Queue) (operation.Depth, error) {
	c.pass()
	return operation.Depth{}, nil
}

func (c *consumers) Call(ctx context.Context, _ string, request []byte) ([]byte, error) {
	c.pass()
	return c.worker.Call(ctx, request)
}

// executions remembers what was last started.
type executions struct {
	operation.Executions
	tick operation.Tick
}

func (e *executions) Start(_ context.Context, name string, input []byte) error {
	e.tick = operation.Tick{Execution: name, Input: json.RawMessage(input)}
	return nil
}
