// Package sweeper fires schedules, takes up whatever is due, notices dead redrive runs, enforces retention
// and reports the gauges. Sweeps may overlap, and may be cut short at any point.
package sweeper

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/monitor"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Report counts what a sweep did.
type Report struct {
	Sent       int `json:"sent"`
	Classified int `json:"classified"`
	Purged     int `json:"purged"`
	RunsPaused int `json:"runs_paused"`
}

const (
	// dutyLimit bounds each duty, so that a backlog in one starves no other.
	dutyLimit = 20 * time.Second
	// parallelShards keeps a sweep within a function's memory and its 1,024 open files.
	parallelShards = 32
)

// Sweep does every duty once. One that fails does not stop the others.
func Sweep(ctx context.Context, env *store.Env) (Report, error) {
	return SweepWith(ctx, env, monitor.Check)
}

// SweepWith is Sweep with another function in the place of monitor.Check, which is the one duty whose cost grows
// with the number of causes. A caller that sweeps more often than each minute can ration it.
func SweepWith(ctx context.Context, env *store.Env, check func(context.Context, *store.Env) error) (Report, error) {
	started := env.Now()
	fired, fireErr := FireSchedules(ctx, env)
	report, dueErr := SendDue(ctx, env)
	report.Sent += fired
	var watchErr, purgeErr error
	report.RunsPaused, watchErr = redrive.Watch(ctx, env)
	report.Purged, purgeErr = Purge(ctx, env)
	// The workflows come last, and start nothing late in a sweep: reading logs can take half of its minute.
	return report, errors.Join(fireErr, dueErr, watchErr, purgeErr, check(ctx, env), sweepWorkflows(ctx, env, started.Add(dutyLimit)))
}

// Purge removes the operations, signals and runs whose retention is over, and counts the operations.
func Purge(ctx context.Context, env *store.Env) (int, error) {
	purged, err := purgeExpired(ctx, env)
	return purged, errors.Join(err, env.Records().ExpireSignals(ctx, env.Now().Add(dutyLimit/4)), redrive.PurgeEnded(ctx, env, env.Now().Add(-env.Config.Retention.Std())))
}

// eachPage calls fn with the records of every page that is due, shard by shard, within dutyLimit.
func eachPage(ctx context.Context, env *store.Env, expiry bool, fn func([]*operation.Record) error) error {
	until := env.Now().Add(dutyLimit)
	shards, err := env.Records().Shards(ctx)
	if err != nil {
		return err
	}
	// Each minute's sweep starts at a different shard, so that a backlog in the
	// first shards starves no others.
	first := int(until.Unix()/60) * parallelShards
	return env.Try(shards, parallelShards, func(i int) (failed error) {
		if i >= parallelShards && !env.Now().Before(until) {
			return nil
		}
		for handles, err := range env.Records().Due(ctx, expiry, (first+i)%shards) {
			if err != nil {
				return err
			}
			if err := fn(loadReadable(ctx, env, handles, &failed)); err != nil {
				failed = err
			}
			if !env.Now().Before(until) {
				break
			}
		}
		return failed
	})
}

// loadReadable returns the records that are really due. One that cannot be read holds up no other.
func loadReadable(ctx context.Context, env *store.Env, handles []operation.Handle, failed *error) []*operation.Record {
	records, err := env.Records().LoadMany(ctx, handles)
	if err != nil {
		records = nil
		for _, h := range handles {
			if r, err := env.Records().Load(ctx, h); err == nil {
				records = append(records, r)
			} else if !errors.Is(err, port.ErrNotFound) {
				*failed = err
			}
		}
	}
	due, now := records[:0], env.Now()
	for _, r := range records {
		if r == nil || !r.HasDossier() && r.Result().Blob == "" || r.Leased(now) {
			continue
		}
		if at := env.Records().DueAt(r); !at.IsZero() && !at.After(now) {
			due = append(due, r)
		}
	}
	return due
}
