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

// A counter is spread over Shards partitions of tallySlots items, because transactions on one item
// collide. An operation always uses the same slot, so no slot goes below zero.
const (
	tallySlots   = 16
	groupPrefix  = "group#"
	ledgerPrefix = "ledger#"
)

func (r *Record) tallyWrites(token string) []Write {
	before, after := r.stored.group, r.group()
	slot := spread(string(r.Handle()), Shards*tallySlots)
	var writes []Write
	add := func(name, counter string, delta int64) {
		key := Key{Table: Dossiers, Partition: sharded("tally", slot%Shards), Sort: sharded(name, slot/Shards)}
		writes = append(writes, Write{Action: Add, Item: Item{Key: key, Token: token, Counts: map[string]int64{counter: delta}}})
	}
	count := func(g Group, delta int64, ledgerEntry string) {
		if g == (Group{}) {
			add(ledgerPrefix+r.Workflow, ledgerEntry, 1)
			return
		}
		name, _ := json.Marshal(g)
		add(groupPrefix+string(name), "open", delta)
	}
	if before != after {
		count(before, -1, "entered")
		count(after, +1, "left")
	}
	return writes
}

// Tally is the counters, summed.
type Tally struct {
	Open map[Group]int64
	// Ledger holds, by workflow, how many dossiers have ever "entered" and "left".
	Ledger map[string]map[string]int64

	empty []Item
}

// Tally reads the counters.
func (s Records) Tally(ctx context.Context) (*Tally, error) {
	shards := make([][]Item, Shards)
	err := s.env.Try(Shards, Shards, func(i int) error {
		for item, err := range s.env.Items(ctx, Query{Table: Dossiers, Partition: sharded("tally", i), Limit: 1000}) {
			if err != nil {
				return err
			}
			shards[i] = append(shards[i], item)
		}
		return nil
	})
	t := &Tally{Open: map[Group]int64{}, Ledger: map[string]map[string]int64{}}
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
			t.Ledger[workflow] = map[string]int64{}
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
	return s.env.Try(len(empty), Shards, func(i int) error {
		err := s.env.Store.Write(ctx, Write{Action: Delete, Item: Item{Key: empty[i].Key}, IfToken: empty[i].Token})
		if _, changed := errors.AsType[*ConflictError](err); changed {
			return nil
		}
		return err
	})
}
