package redrive

import (
	"context"
	"fmt"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
)

// observeLate counts the adopted replays that came back after they had closed as unconfirmed.
func (d *driver) observeLate(ctx context.Context) error {
	run := d.run
	if !slices.ContainsFunc(run.Stages, func(s Stage) bool { return s.Unconfirmed > 0 }) {
		return nil
	}
	list := d.env.Returns(run.ID)
	// Each may dirty a page, and a round's writes must fit one transaction.
	returns, err := list.First(ctx, maxLatePerRound)
	if err != nil {
		return err
	}
	for _, returned := range returns {
		r := returned.Record
		if !d.owns(r) || r.Closed() || r.Replay().Page >= run.Pages {
			list.Drop(ctx, returned)
			continue
		}
		p, err := d.page(ctx, r.Replay().Page)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(p.Members, func(m member) bool { return m.Handle == r.Handle() && m.Round == r.Replay().Round })
		switch {
		case i >= 0 && p.Members[i].State == completed:
			// The entry stays until a later round finds this one written.
			d.failLate(entry{&p.Members[i], p}, r.Failure())
		case i < 0 || p.Members[i].State != inFlight:
			list.Drop(ctx, returned)
		}
	}
	return nil
}

const maxLatePerRound = 20

func (d *driver) failLate(s entry, f operation.Failure) {
	run, stage, code := d.run, d.run.stageNumbered(s.Stage), f.Code
	stage.Completed--
	stage.Unconfirmed = max(0, stage.Unconfirmed-1)
	s.Judged, s.Code = true, code
	stage.FailedAgain++
	count(&stage.FailedByCode, code, 1)
	d.move(s, failedAgain)
	run.Audit = nil
	// A stage from before a halt says nothing of the fix that followed.
	outdated := run.Pace.Restart || slices.ContainsFunc(run.Stages, func(later Stage) bool { return later.Canary && later.Number > stage.Number })
	failed := stage.FailedAgain
	for _, accepted := range run.Accepted {
		failed -= stage.FailedByCode[accepted]
	}
	limit := *run.Request.Settings.MaxFailureRate
	if !outdated && float64(failed) > limit*float64(max(stage.Sent, min(stage.Size, minSample))) {
		d.haltOnRate(code, f.Summary, fmt.Sprintf("%d of the %d in stage %d have failed, the latest after it had seemed to be consumed; the limit is %.4g%%",
			failed, stage.Sent, stage.Number, 100*limit))
	}
}
