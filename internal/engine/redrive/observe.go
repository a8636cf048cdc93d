package redrive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/shared/failure"
)

// observeBatch bounds the records in memory, however large the stage.
const observeBatch = 2000

// observe reads the records of the members in flight, and halts the run if they call for it.
// Queue counts lag and say nothing of success, so only recorded outcomes count.
func (d *driver) observe(ctx context.Context) error {
	run := d.run
	var entries []entry
	for _, number := range run.OpenPages {
		p, err := d.page(ctx, number)
		if err != nil {
			return err
		}
		entries = append(entries, p.entries(inFlight)...)
	}
	d.unstarted = 0
	now, throttles := d.env.Now(), 0
	for some := range slices.Chunk(entries, observeBatch) {
		records, err := d.load(ctx, some)
		if err != nil {
			return err
		}
		for i, s := range some {
			throttles += d.observeOne(s, records[i], now)
		}
	}
	run.OpenPages = slices.DeleteFunc(run.OpenPages, func(number int) bool { return !d.pages[number].has(inFlight) })
	if throttles > 0 {
		run.Pace.throttled(throttles, now)
	}
	d.judgeRates()
	return d.observeLate(ctx)
}

// observeOne returns how often the member was throttled since the last look.
func (d *driver) observeOne(s entry, r *operation.Record, now time.Time) (throttles int) {
	if r == nil || !r.HasDossier() {
		d.skip(s, advice.AlreadyClosed)
		return 0
	}
	stage := d.run.stageNumbered(s.Stage)
	// An operator may already have taken a failed member further, even into another run.
	ours := d.owns(r) && r.Replay().Round == s.Round
	if ours && r.Replay().Throttles > s.Throttles {
		throttles, s.Throttles, s.page.dirty = r.Replay().Throttles-s.Throttles, r.Replay().Throttles, true
		stage.Throttles += throttles
	}
	switch {
	case ours && r.Replay().Waited && !r.Closed() && !r.NeedsPerson():
		if stage.Waiting++; d.counts(s) {
			d.run.Recent.Outcomes++
		}
		// A reader of format 1 would find that the run's counts do not add up.
		d.run.Format = operation.LatestFormat
		d.move(s, waiting)
	case !ours || r.NeedsPerson():
		d.fail(s, r.Failure(), stage)
	case r.State() == operation.Abandoned:
		stage.Abandoned++
		d.settleClosed(s, r)
	case r.Closed():
		if stage.Completed++; r.Closure().Outcome == operation.OutcomeUnconfirmed {
			stage.Unconfirmed++
		}
		if d.counts(s) {
			d.run.Recent.Outcomes++
		}
		d.settleClosed(s, r)
	case r.State() == operation.FailedCaptured && r.Failure().Family != failure.FamilyUnknown:
		// The classifier is about to quarantine it. Counting it now stops the run a little sooner.
		d.judge(s, r.Failure(), stage)
	default:
		d.await(s, r, now)
	}
	return throttles
}

// counts reports whether a member's outcome says something about the present stage. One that was
// sent before a halt does not: the operator has dealt with that.
func (d *driver) counts(s entry) bool { return s.Stage == d.run.stage().Number && !d.run.Pace.Restart }

func (d *driver) fail(s entry, f operation.Failure, stage *Stage) {
	d.judge(s, f, stage)
	s.Code = f.Code
	stage.FailedAgain++
	count(&stage.FailedByCode, f.Code, 1)
	d.move(s, failedAgain)
}

// await looks after a member that has no outcome yet.
func (d *driver) await(s entry, r *operation.Record, now time.Time) {
	run := d.run
	if r.Grant() == operation.GrantIssued {
		d.unstarted++
	}
	// A delivery that waits for its report has not failed, and its wait is the workflow's own choice.
	if r.Replay().Failures > 0 && !r.AwaitsOutcome() && !s.Troubled && d.counts(s) && !d.accepts(r.Failure().Code) {
		s.Troubled, s.page.dirty = true, true
		run.Recent.Troubled++
		run.Recent.LastCode, run.Recent.LastSummary = r.Failure().Code, r.Failure().Summary
	}
	since, limit := kind.Of(d.env, r.Workflow()).OutcomeExpected(r, s.SentAt.Time()), run.Request.Settings.OutcomeTimeout
	if run.ResumedAt.After(since) {
		since = run.ResumedAt
	}
	switch {
	// Resuming starts the time limit again, so it does not run for a stopped run.
	case run.Status != Running, now.Sub(since) <= limit.Std():
	case r.Grant() == operation.GrantIssued:
		d.halt(ReasonOutcomesMissing, "", fmt.Sprintf("no worker took operation %s within %s", r.ID(), limit))
	default:
		d.halt(ReasonOutcomesSlow, "", fmt.Sprintf("operation %s has no outcome after %s; it is %s, with %s", r.ID(), limit, r.State(), r.Failure()))
	}
}
