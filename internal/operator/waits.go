package operator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
)

// WaitKinds lists what an operation can wait for.
var WaitKinds = []string{
	string(operation.WaitSignal), string(operation.WaitSleep), string(operation.WaitPoll),
	string(operation.WaitItems), string(operation.WaitOutcome), string(operation.WaitTurn),
}

const (
	// MaxWaits is the most that one listing returns.
	MaxWaits = 10_000
	// maxWaitsExamined bounds the reading for a filter that few match.
	maxWaitsExamined = 200_000
	parallelShards   = 16
)

// WaitFilter selects operations that wait. An empty field matches all, and only Name minds the letter case.
type WaitFilter struct {
	Workflow, Owner, Name, Kind string
	Limit                       int
}

// Waiter is an operation that waits, with its workflow's owner.
type Waiter struct {
	operation.Waiter
	Owner string `json:"owner"`
	// WorkflowGone means that it will wait for ever, since its workflow is no longer deployed.
	WorkflowGone bool `json:"workflow_gone,omitempty"`
}

// Waits is a listing, soonest due first. More means that there may be others.
type Waits struct {
	Waiters []Waiter
	More    bool
}

func (f *WaitFilter) normalize(c *config.Config) (err error) {
	if f.Workflow != "" {
		if f.Workflow, err = operation.WorkflowNamed(c, f.Workflow); err != nil {
			return &UsageError{err}
		}
	}
	if f.Kind = strings.ToLower(f.Kind); f.Kind != "" && !slices.Contains(WaitKinds, f.Kind) {
		return usagef("there is no kind of wait %q: %s", f.Kind, config.Suggest(f.Kind, WaitKinds))
	}
	if f.Limit < 1 || f.Limit > MaxWaits {
		return usagef("the limit must be from 1 to %d", MaxWaits)
	}
	return nil
}

func (f *WaitFilter) matches(w Waiter) bool {
	return cmp.Or(f.Workflow, w.WorkflowName) == w.WorkflowName && cmp.Or(f.Name, w.Name) == w.Name &&
		cmp.Or(f.Kind, string(w.Kind)) == string(w.Kind) && strings.EqualFold(cmp.Or(f.Owner, w.Owner), w.Owner)
}

// Waits lists the operations that wait. It reads no record, so a viewer may call it.
func (o *Operator) Waits(ctx context.Context, f WaitFilter) (*Waits, error) {
	c, err := o.settingsWith(ctx, f.Workflow)
	if err == nil {
		err = f.normalize(c)
	}
	if err != nil {
		return nil, err
	}
	shards, err := o.records.Shards(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]Waiter, shards)
	var cutShort atomic.Bool
	err = o.env.Try(shards, parallelShards, func(shard int) error {
		examined := 0
		for listed, err := range o.records.Waiters(ctx, shard, time.Time{}) {
			if err != nil {
				return err
			}
			waiter := Waiter{Waiter: listed.Waiter, WorkflowGone: !o.Deployed(listed.WorkflowName)}
			if w := c.Workflows[waiter.WorkflowName]; w != nil {
				waiter.Owner = w.Owner
			}
			if f.matches(waiter) {
				found[shard] = append(found[shard], waiter)
			}
			if examined++; len(found[shard]) > f.Limit || examined > maxWaitsExamined/shards {
				cutShort.Store(true)
				break
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := slices.Concat(found...)
	slices.SortFunc(all, func(a, b Waiter) int {
		return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.WorkflowName, b.WorkflowName), cmp.Compare(a.OperationID, b.OperationID))
	})
	return &Waits{Waiters: all[:min(len(all), f.Limit)], More: len(all) > f.Limit || cutShort.Load()}, nil
}
