package operation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/shared/failure"
)

// Group is what open dossiers are counted by. Its counters change in the same transaction as the
// dossiers, so a status is exact and reads no dossier.
type Group struct {
	Workflow    string         `json:"workflow_name"`
	State       State          `json:"current_state"`
	Family      failure.Family `json:"failure_family"`
	Code        string         `json:"failure_code"`
	Cause       string         `json:"cause"`
	Step        string         `json:"failed_step,omitempty"`
	Owner       string         `json:"owner"`
	NeedsPerson bool           `json:"needs_person"`
	// Unknown and InReview say what the effects of a parked operation wait for.
	Unknown  bool `json:"unknown,omitempty"`
	InReview bool `json:"in_review,omitempty"`
	// Unapproved is set only by those who ask for Advice.
	Unapproved bool `json:"-"`
}

// Awaiting reports whether the group is healthy deliveries that wait for their outcome.
func (g Group) Awaiting() bool { return g.Code == CodeAwaitingOutcome && !g.NeedsPerson }

// group is zero for a record without an open dossier.
func (r *Record) group() Group {
	if r.Case == nil || r.Closed() {
		return Group{}
	}
	c := r.Case
	return Group{
		Workflow: r.Workflow, State: c.State, Family: c.Failure.Family, Code: c.Failure.Code,
		Cause: c.Failure.Cause, Step: c.Failure.Step, Owner: c.Owner,
		// A replay in flight stays with those that are ready, which saves two counters a replay.
		NeedsPerson: r.NeedsPerson() || c.State == ReplayReady,
		Unknown:     c.State == NeedsReconciliation || c.State == Quarantined && slices.ContainsFunc(r.Recent, Step.Unsettled),
		InReview:    c.State == Quarantined && c.Failure.Review,
	}
}

const (
	// A counter has no document, so its format is in its key.
	tallyPartition = "tally#v1"
	groupPrefix    = "group#"
	ledgerPrefix   = "ledger#"
)

func (r *Record) tallyWrites(token string) []Write {
	before, after := r.stored.group, r.group()
	if before == after {
		return nil
	}
	var writes []Write
	add := func(item Item) {
		item.Token = token
		writes = append(writes, Write{Action: Add, Item: item})
	}
	slot := slotIn(*r.Shard, r.Handle())
	count := func(g Group, delta int64) {
		if g != (Group{}) {
			name, _ := json.Marshal(g)
			add(Item{Key: slot.key(tallyPartition, groupPrefix+string(name)), Counts: map[string]int64{"open": delta}})
		}
	}
	count(before, -1)
	count(after, +1)
	if entries := r.ledgerEntries(before, after); len(entries) > 0 {
		add(Item{Key: slot.key(tallyPartition, ledgerPrefix+r.Workflow), Counts: entries})
	}
	if r.State() == Abandoned && r.Closed() {
		add(r.reasonCounter(slot))
	}
	return writes
}

// Tally is the counters, summed.
type Tally struct {
	Open map[Group]int64
	// Ledger holds, by workflow, all that has ever happened to its dossiers.
	Ledger map[string]Ledger

	empty []Item
}

// Tally reads the counters.
func (s Records) Tally(ctx context.Context) (*Tally, error) {
	shards, err := eachShard(ctx, s, func(shard int) (items []Item, _ error) {
		for item, err := range s.env.Items(ctx, Query{Table: Dossiers, Partition: sharded(tallyPartition, shard), Limit: 1000}) {
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	})
	t := &Tally{Open: map[Group]int64{}, Ledger: map[string]Ledger{}}
	for _, items := range shards {
		for _, item := range items {
			err = errors.Join(err, t.add(item))
		}
	}
	return t, err
}

func (t *Tally) add(item Item) error {
	name := item.Sort[:strings.LastIndex(item.Sort, "#")]
	if workflow, ok := strings.CutPrefix(name, ledgerPrefix); ok {
		if t.Ledger[workflow] == nil {
			t.Ledger[workflow] = Ledger{}
		}
		for counter, n := range item.Counts {
			t.Ledger[workflow][counter] += n
		}
		return nil
	}
	if item.Counts["open"] == 0 {
		t.empty = append(t.empty, item)
		return nil
	}
	var g Group
	if err := json.Unmarshal([]byte(strings.TrimPrefix(name, groupPrefix)), &g); err != nil {
		return fmt.Errorf("read a counter: %w", err)
	}
	t.Open[g] += item.Counts["open"]
	return nil
}

// Prune deletes up to limit counters that stood at zero in the tally and have not changed since.
func (s Records) Prune(ctx context.Context, t *Tally, limit int) error {
	empty := t.empty[:min(limit, len(t.empty))]
	return s.env.Try(len(empty), readParallel, func(i int) error {
		err := s.env.Store.Write(ctx, Write{Action: Delete, Item: Item{Key: empty[i].Key}, IfToken: empty[i].Token})
		if _, changed := errors.AsType[*ConflictError](err); changed {
			return nil
		}
		return err
	})
}
