package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Found is a dossier, and the cursor from which a later Find goes on after it.
type Found struct {
	*operation.Dossier
	Cursor string
}

func listPrefix(workflow string, closed bool) string {
	if closed {
		return workflow + "#closed"
	}
	return workflow + "#open"
}

// Find walks the dossiers that match, oldest first or in the order of the filter's ids. It merges
// the shards of an index, so the first pageSize candidates cost about one query a shard however
// many dossiers there are.
func (s Records) Find(ctx context.Context, f operation.Filter, cursor string, pageSize int) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		for found, err := range s.Candidates(ctx, f, cursor, pageSize) {
			if (err != nil || f.Matches(found.Dossier)) && !yield(found, err) {
				return
			}
		}
	}
}

// Candidates is Find before the filter is applied: every dossier that had to be read.
func (s Records) Candidates(ctx context.Context, f operation.Filter, cursor string, pageSize int) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		walk := s.walkIndex
		if f.IDs != nil {
			walk = s.walkIDs
		}
		workflows, err := s.workflows(ctx, f)
		if err == nil {
			err = walk(ctx, f, workflows, cursor, pageSize, func(found Found) bool { return yield(found, nil) })
		}
		if err != nil {
			yield(Found{}, err)
		}
	}
}

// workflows lists those whose dossiers can match, deployed or not.
func (s Records) workflows(ctx context.Context, f operation.Filter) ([]string, error) {
	if f.Workflow != "" {
		name, _ := operation.WorkflowNamed(s.env.Config, f.Workflow)
		return []string{cmp.Or(name, f.Workflow)}, nil
	}
	if _, closed := wants(f); f.Cause != "" && !closed && f.IDs == nil {
		// The index of causes is not kept by workflow.
		return nil, nil
	}
	formers, err := s.formers(ctx, s.namesInLedgers)
	names := s.env.Config.Names()
	for _, former := range formers {
		names = append(names, former.Name)
	}
	return names, err
}

// spareItems is added to each shard's query limit, because a small page is
// spread unevenly over the shards.
const spareItems = 4

// stream is one shard of an index, read a page at a time.
type stream struct {
	query port.Query
	items []port.Item
	ended bool
	// most is the limit that its queries grow to, so that a long walk takes few.
	most int
}

// streams asks each shard for twice its share of a page, so that one query each usually fills it.
func (s Records) streams(f operation.Filter, workflows []string, cursor string, pageSize, shards int) []*stream {
	query := port.Query{Table: port.Dossiers, Index: port.ByList, After: cursor, Limit: min(pageSize, spareItems+2*pageSize/shards)}
	if !f.Since.IsZero() {
		query.After = max(cursor, sortable(f.Since))
	}
	if !f.Until.IsZero() {
		query.Before = sortable(f.Until.Add(time.Millisecond))
		if query.After >= query.Before {
			return nil
		}
	}
	var streams []*stream
	add := func(index port.Index, prefix string) {
		for shard := range shards {
			query.Index, query.Partition = index, sharded(prefix, shard)
			streams = append(streams, &stream{query: query, most: pageSize})
		}
	}
	open, closed := wants(f)
	if open && f.Cause != "" {
		add(port.ByCause, strings.ToLower(f.Cause))
		open = false
	}
	for _, workflow := range workflows {
		if open {
			add(port.ByList, listPrefix(workflow, false))
		}
		if closed {
			add(port.ByList, listPrefix(workflow, true))
		}
	}
	return streams
}

func (s Records) refill(ctx context.Context, st *stream) (err error) {
	if len(st.items) > 0 || st.ended {
		return nil
	}
	if st.items, err = s.env.Store.Query(ctx, st.query); err != nil {
		return err
	}
	if st.ended = len(st.items) < st.query.Limit; !st.ended {
		st.query.SkipPast(st.items[len(st.items)-1])
		st.query.Limit = min(4*st.query.Limit, st.most)
	}
	return nil
}

func (s Records) walkIndex(ctx context.Context, f operation.Filter, workflows []string, cursor string, pageSize int, yield func(Found) bool) error {
	shards, err := s.Shards(ctx)
	if err != nil {
		return err
	}
	streams := s.streams(f, workflows, cursor, pageSize, shards)
	if err := s.env.Try(len(streams), readParallel, func(i int) error { return s.refill(ctx, streams[i]) }); err != nil {
		return err
	}
	for {
		var next *stream
		var position string
		for _, st := range streams {
			if len(st.items) == 0 {
				continue
			}
			if p := st.query.Position(st.items[0]); next == nil || p < position {
				next, position = st, p
			}
		}
		if next == nil {
			return nil
		}
		d, err := s.decodeDossier(next.items[0])
		if err != nil {
			return err
		}
		// A dossier that closes during the walk can appear in two streams.
		if position != cursor && !yield(Found{d, position}) {
			return nil
		}
		cursor, next.items = position, next.items[1:]
		if err := s.refill(ctx, next); err != nil {
			return err
		}
	}
}

// walkIDs reads each id under each workflow. Its cursor counts those pairs.
func (s Records) walkIDs(ctx context.Context, f operation.Filter, workflows []string, cursor string, _ int, yield func(Found) bool) error {
	start := 0
	if cursor != "" {
		var err error
		if start, err = strconv.Atoi(cursor); err != nil || start < 0 {
			return fmt.Errorf("%q is not a cursor of this listing", cursor)
		}
	}
	ids := distinct(f.IDs)
	for total := len(ids) * len(workflows); start < total; start += readBatch {
		var keys []port.Key
		for i := start; i < min(start+readBatch, total); i++ {
			keys = append(keys, dossierKey(operation.HandleOf(workflows[i%len(workflows)], ids[i/len(workflows)])))
		}
		items, err := s.env.Store.GetMany(ctx, keys)
		if err != nil {
			return err
		}
		for i, key := range keys {
			item, ok := items[key]
			if !ok {
				continue
			}
			d, err := s.decodeDossier(item)
			if err != nil || !yield(Found{d, strconv.Itoa(start + i + 1)}) {
				return err
			}
		}
	}
	return nil
}

func distinct(ids []string) []string {
	seen := make(map[string]bool, len(ids))
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		id = operation.ShortID(id)
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

// wants reports which of the two lists, the open and the closed dossiers, can hold a match.
func wants(f operation.Filter) (open, closed bool) {
	return len(f.States) == 0 || slices.ContainsFunc(f.States, func(s operation.State) bool { return !s.Closed() }),
		slices.ContainsFunc(f.States, operation.State.Closed)
}
