package operator

import (
	"context"
	"errors"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

// PreviewRedrive shows what a run would do, and changes nothing. If enough is not zero, it stops
// counting at about that many operations.
func (o *Operator) PreviewRedrive(ctx context.Context, request redrive.Request, enough int) (*redrive.Preview, error) {
	if err := request.Check(o.env); err != nil {
		return nil, &UsageError{err}
	}
	return redrive.MakePreview(ctx, o.env, request, enough)
}

// StartRedrive starts a run. Pin the request to a preview to replay only what that showed.
func (o *Operator) StartRedrive(ctx context.Context, request redrive.Request) (redrive.Report, error) {
	if err := request.Check(o.env); err != nil {
		return redrive.Report{}, &UsageError{err}
	}
	return o.report(redrive.Start(ctx, o.env, request, o.name))
}

// Run reports on a run.
func (o *Operator) Run(ctx context.Context, id string) (redrive.Report, error) {
	return o.report(redrive.Load(ctx, o.env, id))
}

// Runs reports on every run that has not ended, and then on the latest so many that have.
func (o *Operator) Runs(ctx context.Context, ended int) ([]redrive.Report, error) {
	runs, err := redrive.List(ctx, o.env, ended)
	reports := make([]redrive.Report, len(runs))
	for i, run := range runs {
		reports[i] = run.Report(o.env.Now())
	}
	return reports, err
}

// PauseRun stops a run's sending within a round. Its status changes once what is in flight has
// landed, or after a few seconds.
func (o *Operator) PauseRun(ctx context.Context, id string) (redrive.Report, error) {
	return o.report(redrive.Interrupt(ctx, o.env, id, redrive.Paused, o.name))
}

// CancelRun is PauseRun for good. Unsent operations stay as they are, free to join another run.
func (o *Operator) CancelRun(ctx context.Context, id string) (redrive.Report, error) {
	return o.report(redrive.Interrupt(ctx, o.env, id, redrive.Cancelled, o.name))
}

// ResumeRun lets a paused or halted run go on.
func (o *Operator) ResumeRun(ctx context.Context, id string, how redrive.Resumption) (redrive.Report, error) {
	how.By = o.name
	return o.report(redrive.Resume(ctx, o.env, id, how))
}

func (o *Operator) report(run *redrive.Run, err error) (redrive.Report, error) {
	if run == nil && errors.Is(err, port.ErrNotFound) {
		err = advice.NoSuchRun.Wrap(port.ErrNotFound)
	}
	if err != nil {
		return redrive.Report{}, err
	}
	return run.Report(o.env.Now()), nil
}
