package store

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// The roster has an entry for each workflow that the deployment has ever had, so that the work of one that was
// renamed or removed can still be found. The sweeper keeps it.

const rosterPartition = "workflows"

// Former is a workflow that is no longer deployed.
type Former struct {
	// Workflow holds the settings that it last had for its queues and for reading a message. Unless Remembered,
	// it has only its name.
	*config.Workflow
	Remembered bool
	// Adopted means that its queue was somebody else's.
	Adopted bool
}

// Queues lists those that it may have left behind.
func (f Former) Queues() (queues []port.Queue) {
	for _, fifo := range []bool{false, true} {
		if !f.Adopted && (!f.Remembered || fifo == f.FIFO()) {
			work := port.Queue{Workflow: f.Name, LeftBehind: true, FIFO: fifo}
			dead := work
			dead.Dead = true
			// Dead letters come first, since they are the older messages of their groups.
			queues = append(queues, dead, work)
		}
	}
	return queues
}

type rosterEntry struct {
	Format   int              `json:"format"`
	Settings *config.Workflow `json:"settings,omitempty"`
	Adopted  bool             `json:"adopted,omitempty"`
}

// entryOf leaves out the environment and the requests, which may hold secrets.
func entryOf(w *config.Workflow) rosterEntry {
	return rosterEntry{Format: operation.Format, Adopted: !w.Parts().Worker, Settings: &config.Workflow{
		Owner: w.Owner, Source: w.Source, IDFrom: w.IDFrom, Split: w.Split, Deadline: w.Deadline, DeadlineFrom: w.DeadlineFrom,
		Ordering: w.Ordering, Sensitive: w.Sensitive, KeepOnly: w.KeepOnly, Labels: w.Labels,
	}}
}

func (s Records) roster(ctx context.Context) (map[string]rosterEntry, error) {
	roster := map[string]rosterEntry{}
	for item, err := range s.env.Items(ctx, port.Query{Table: port.Dossiers, Partition: rosterPartition, Limit: 1000}) {
		var entry rosterEntry
		if err == nil {
			err = operation.Decode("the entry of workflow "+item.Sort, item.Data, &entry)
		}
		if err != nil {
			return nil, err
		}
		roster[item.Sort] = entry
	}
	return roster, nil
}

// KeepRoster enters the deployed workflows, and any other that the counters know. It writes only what has changed.
func (s Records) KeepRoster(ctx context.Context, tally *Tally) error {
	roster, err := s.roster(ctx)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(tally.Ledger))
	if len(roster) == 0 {
		waiting, err := s.namesOfWaiters(ctx)
		if err != nil {
			return err
		}
		names = append(waiting, names...)
	}
	for _, name := range append(names, s.env.Config.Names()...) {
		stored, entered := roster[name]
		entry := rosterEntry{Format: operation.Format}
		if w := s.env.Config.Workflows[name]; w != nil {
			entry = entryOf(w)
		} else if entered {
			continue
		}
		data, _ := json.Marshal(entry)
		if before, _ := json.Marshal(stored); bytes.Equal(data, before) {
			continue
		}
		key := port.Key{Table: port.Dossiers, Partition: rosterPartition, Sort: name}
		if err := s.env.Store.Write(ctx, port.Write{Item: port.Item{Key: key, Token: s.env.NewToken(), Data: data}}); err != nil {
			return err
		}
		roster[name] = entry
	}
	return nil
}

// Formers returns the workflows that are no longer deployed, by name.
func (s Records) Formers(ctx context.Context) ([]Former, error) {
	return s.formers(ctx, s.namesInLedgers, s.namesOfWaiters)
}

// formers falls back on the given searches until the first sweep has written the roster.
func (s Records) formers(ctx context.Context, searches ...func(context.Context) ([]string, error)) (formers []Former, _ error) {
	roster, err := s.roster(ctx)
	if err != nil {
		return nil, err
	}
	if len(roster) > 0 {
		searches = nil
	}
	for _, search := range searches {
		names, err := search(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			roster[name] = rosterEntry{}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(roster)) {
		if entry := roster[name]; s.env.Config.Workflows[name] == nil {
			f := Former{Workflow: entry.Settings, Remembered: entry.Settings != nil, Adopted: entry.Adopted}
			if !f.Remembered {
				f.Workflow = &config.Workflow{Ordering: config.OrderNone}
			}
			f.Name, formers = name, append(formers, f)
		}
	}
	return formers, nil
}

func (s Records) namesInLedgers(ctx context.Context) ([]string, error) {
	return s.namesIn(ctx, func(shard int, note func(string)) error {
		query := port.Query{Table: port.Dossiers, Partition: sharded(tallyPartition, shard), After: ledgerPrefix, Before: ledgerPrefix + "~", Limit: 1000}
		for item, err := range s.env.Items(ctx, query) {
			if err != nil {
				return err
			}
			note(item.Sort[len(ledgerPrefix):strings.LastIndex(item.Sort, "#")])
		}
		return nil
	})
}

// searchedWaiters bounds the search of each shard.
const searchedWaiters = 10_000

func (s Records) namesOfWaiters(ctx context.Context) ([]string, error) {
	return s.namesIn(ctx, func(shard int, note func(string)) error {
		read := 0
		for listed, err := range s.Waiters(ctx, shard, time.Time{}) {
			if read++; err != nil || read > searchedWaiters {
				return err
			}
			note(listed.WorkflowName)
		}
		return nil
	})
}

func (s Records) namesIn(ctx context.Context, search func(shard int, note func(name string)) error) ([]string, error) {
	shards, err := eachShard(ctx, s, func(shard int) ([]string, error) {
		names := map[string]bool{}
		err := search(shard, func(name string) { names[name] = true })
		return slices.Collect(maps.Keys(names)), err
	})
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(shards...)))), err
}
