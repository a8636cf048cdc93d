package redrive

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	activeRuns = "runs#active"
	endedRuns  = "runs#ended"
	// unsettledRuns, in the index of what is due, lists the stopped runs that have members in flight.
	unsettledRuns = "runs#unsettled"
	timeLayout    = "20060102T150405.000"
)

func runKey(id string) port.Key {
	return port.Key{Table: port.Dossiers, Partition: "run#" + id, Sort: "run"}
}

// runContent is where a run keeps its blobs. No workflow can have this name.
func runContent(id string) operation.Handle { return operation.Handle("runs.d/" + id) }

// Load reads a run, or returns an error that wraps port.ErrNotFound.
func Load(ctx context.Context, env *store.Env, id string) (*Run, error) {
	item, err := env.Store.Get(ctx, runKey(operation.ShortID(id)))
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", operation.ShortID(id), err)
	}
	return decodeRun(item)
}

func decodeRun(item port.Item) (*Run, error) {
	run := &Run{token: item.Token}
	return run, operation.Decode(item.Partition, item.Data, run)
}

func (r *Run) position() string { return r.CreatedAt.Format(timeLayout) + r.ID }

// save writes the run and any of its pages together.
func save(ctx context.Context, env *store.Env, run *Run, pages ...*page) error {
	run.UpdatedAt = env.Now()
	item := port.Item{Key: runKey(run.ID), Token: env.NewToken()}
	index := port.IndexKey{Partition: activeRuns, Sort: run.position()}
	if run.Status.Ended() {
		index.Partition = endedRuns
	}
	item.Indexes = map[port.Index]port.IndexKey{port.ByList: index}
	if run.unsettled() {
		item.Indexes[port.ByDue] = port.IndexKey{Partition: unsettledRuns, Sort: run.ID}
	}
	var err error
	if item.Data, err = json.Marshal(run); err != nil {
		return err
	}
	writes := []port.Write{store.Swap(item, run.token)}
	for _, p := range pages {
		data, err := json.Marshal(p)
		if err != nil {
			return err
		}
		writes = append(writes, port.Write{Item: port.Item{Key: pageKey(run.ID, p.Number), Token: item.Token, Data: data}})
	}
	if err := env.Commit(ctx, writes...); err != nil {
		return err
	}
	run.token = item.Token
	return nil
}

// operatorRaces is high because a running execution writes its run several times a second.
const operatorRaces = 4 * store.MaxRaces

// update applies change to a run and saves it, starting again if it loses a race.
func update(ctx context.Context, env *store.Env, id string, change func(*Run) ([]*page, error)) (*Run, error) {
	run, err := Load(ctx, env, id)
	if err != nil {
		return nil, err
	}
	err = store.CompareAndSwap(operatorRaces, func() error {
		pages, err := change(run)
		if err != nil {
			return err
		}
		return save(ctx, env, run, pages...)
	}, func(lost *port.ConflictError) (err error) {
		run, err = winner(lost)
		return err
	})
	if err != nil {
		return nil, err
	}
	return run, nil
}

// winner returns the run as it was written by whoever won a race.
func winner(lost *port.ConflictError) (*Run, error) {
	if lost.Current == nil {
		return nil, lost
	}
	return decodeRun(*lost.Current)
}

func runs(ctx context.Context, env *store.Env, query port.Query) iter.Seq2[*Run, error] {
	query.Table, query.Index, query.Limit = port.Dossiers, port.ByList, 50
	return func(yield func(*Run, error) bool) {
		for item, err := range env.Items(ctx, query) {
			var run *Run
			if err == nil {
				run, err = decodeRun(item)
			}
			if !yield(run, err) {
				return
			}
		}
	}
}

// List returns every run that has not ended and then the latest that have, each newest first.
func List(ctx context.Context, env *store.Env, ended int) ([]*Run, error) {
	var found []*Run
	for run, err := range runs(ctx, env, port.Query{Partition: activeRuns, Descending: true}) {
		if err != nil {
			return nil, err
		}
		found = append(found, run)
	}
	past, err := ListEnded(ctx, env, nil, ended)
	return append(found, past...), err
}

// ListEnded returns at most n runs that have ended, newest first: the latest, or those that started before a run.
func ListEnded(ctx context.Context, env *store.Env, before *Run, n int) ([]*Run, error) {
	if n == 0 {
		return nil, nil
	}
	query := port.Query{Partition: endedRuns, Descending: true}
	if before != nil {
		query.Before = before.position()
	}
	var found []*Run
	for run, err := range runs(ctx, env, query) {
		if err != nil {
			return nil, err
		}
		if found = append(found, run); len(found) == n {
			break
		}
	}
	return found, nil
}

// PurgeEnded removes the runs that ended before the given time.
func PurgeEnded(ctx context.Context, env *store.Env, before time.Time) error {
	for run, err := range runs(ctx, env, port.Query{Partition: endedRuns, Before: before.Format(timeLayout)}) {
		if err == nil && run.UpdatedAt.Before(before) {
			err = purge(ctx, env, run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func purge(ctx context.Context, env *store.Env, run *Run) error {
	remove := func(key port.Key) error {
		return env.Store.Write(ctx, port.Write{Action: port.Delete, Item: port.Item{Key: key}})
	}
	if err := env.Try(run.Pages, parallelCalls, func(i int) error { return remove(pageKey(run.ID, i)) }); err != nil {
		return err
	}
	if run.IDs != "" || run.Shown != "" {
		if err := env.Records().DeleteContent(ctx, runContent(run.ID)); err != nil {
			return err
		}
	}
	return remove(runKey(run.ID))
}
