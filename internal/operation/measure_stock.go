package operation

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// SlotLedgers reads a workflow's ledger slot by slot. One that was never written is nil.
func (s Records) SlotLedgers(ctx context.Context, workflow string) (*[Slots]Ledger, error) {
	var ledgers [Slots]Ledger
	prefix := ledgerPrefix + workflow + "#"
	return &ledgers, s.env.Try(Shards, Shards, func(shard int) error {
		items, err := s.env.Store.Query(ctx, Query{
			Table: Dossiers, Partition: sharded(tallyPartition, shard), After: prefix, Before: prefix + "~", Limit: tallySlots,
		})
		for _, item := range items {
			n, err := strconv.Atoi(strings.TrimPrefix(item.Sort, prefix))
			if err != nil || n < 0 || n >= tallySlots {
				return fmt.Errorf("%q is not a slot of a ledger", item.Sort)
			}
			ledgers[n*Shards+shard] = item.Counts
		}
		return err
	})
}

// OpenSlots reads one page of one shard of a workflow's open dossiers from the index, and returns
// the slot of each. The cursor that it returns is empty at the shard's end.
func (s Records) OpenSlots(ctx context.Context, workflow string, shard int, cursor string, limit int) (slots []int, next string, err error) {
	query := Query{Table: Dossiers, Index: ByList, Partition: sharded(listPrefix(workflow, false), shard), After: cursor, Limit: limit}
	items, err := s.env.Store.Query(ctx, query)
	for _, item := range items {
		slots = append(slots, slotOf(Handle(item.Partition)))
	}
	if len(items) == limit {
		next = query.position(items[limit-1])
	}
	return slots, next, err
}
