package sweeper

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/metrics"
	"github.com/reprise/reprise/internal/operation"
)

// reading is how a workflow stands, for its gauges and its alerts.
type reading struct {
	w      *config.Workflow
	groups map[operation.Group]int64
	// failing and unknown leave out the healthy deliveries that wait for their outcome.
	open, failing, unknown int64
	oldest                 time.Duration
	leak                   int64
}

// reportGauges reports the metrics, sends the alerts and goes on with the audit. What one of them
// cannot read stops no other.
func reportGauges(ctx context.Context, env *operation.Env) error {
	env.Measure(operation.Metric{Name: metrics.Sweeps, Value: 1})
	names := env.Config.Names()
	books, booksErr := metrics.OpenBooks(ctx, env, names)
	tally, err := env.Records().Tally(ctx)
	if err != nil {
		return err
	}
	if booksErr == nil {
		booksErr = books.Book(ctx, tally)
	}
	audits, auditErr := metrics.Audits(ctx, env, names)
	readings := make([]*reading, len(names))
	readErr := env.Try(len(names), parallel, func(i int) error {
		r := newReading(env.Config.Workflows[names[i]], tally)
		if readings[i] = r; auditErr == nil {
			r.leak = audits[i].Value.Leak
			r.gauge(env, metrics.Leak, float64(r.leak))
		}
		return r.measure(ctx, env)
	})
	alertErr := sendAlerts(ctx, env, readings)
	if auditErr == nil {
		auditErr = metrics.Count(ctx, env, names, audits, tally)
	}
	return errors.Join(booksErr, readErr, alertErr, auditErr, env.Records().Prune(ctx, tally))
}

func newReading(w *config.Workflow, tally *operation.Tally) *reading {
	r := &reading{w: w, groups: map[operation.Group]int64{}}
	for group, n := range tally.Open {
		if group.Workflow != w.Name {
			continue
		}
		if r.open += n; group.Awaiting() {
			continue
		}
		r.groups[group] = n
		if r.failing += n; group.Unknown {
			r.unknown += n
		}
	}
	return r
}

func (r *reading) measure(ctx context.Context, env *operation.Env) error {
	r.gauge(env, metrics.OpenDossiers, float64(r.open))
	r.gauge(env, metrics.UnknownEffects, float64(r.unknown))
	if r.open > 0 {
		for found, err := range env.Records().Find(ctx, operation.Filter{Workflow: r.w.Name}, "", 1) {
			if err != nil {
				return err
			}
			r.oldest = max(0, env.Now().Sub(found.FirstFailedAt))
			break
		}
	}
	r.gauge(env, metrics.OldestAge, r.oldest.Seconds())
	return nil
}

func (r *reading) gauge(env *operation.Env, name string, value float64) {
	env.Measure(operation.Metric{Name: name, Value: value, Workflow: r.w.Name})
}
