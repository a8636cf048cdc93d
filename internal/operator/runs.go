package operator

import (
	"context"
	"errors"
	"math"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

// PreviewRedrive shows what a run would do, and changes nothing. If enough is not zero, it stops
// counting at about that many operations.
func (o *Operator) PreviewRedrive(ctx context.Context, request redrive.Request, enough int) (*redrive.Preview, error) {
	if err := o.checkRedrive(ctx, request); err != nil {
		return nil, err
	}
	return redrive.MakePreview(ctx, o.env, request, enough)
}

// StartRedrive starts a run. Pin the request to a preview to replay only what that showed.
func (o *Operator) StartRedrive(ctx context.Context, request redrive.Request) (redrive.Report, error) {
	if err := o.checkRedrive(ctx, request); err != nil {
		return redrive.Report{}, err
	}
	return o.report(redrive.Start(ctx, o.env, request, o.name))
}

// Run reports on a run.
func (o *Operator) Run(ctx context.Context, id string) (redrive.Report, error) {
	return o.report(redrive.Load(ctx, o.env, id))
}

// Runs reports on every run that has not ended, and then on the latest so many that have.
func (o *Operator) Runs(ctx context.Context, ended int) ([]redrive.Report, error) {
	return o.reports(redrive.List(ctx, o.env, ended))
}

// RunPage is part of the list of runs. Next, unless it is empty, is the run before which the list goes on.
type RunPage struct {
	Runs []redrive.Report
	Next string
}

// ListRuns is Runs a page at a time. With a run's id, it lists only ended runs that started before that one.
func (o *Operator) ListRuns(ctx context.Context, before string, ended int) (page RunPage, err error) {
	more := min(ended, math.MaxInt-1) + 1
	if before == "" {
		page.Runs, err = o.Runs(ctx, more)
	} else if last, loadErr := o.loadRun(ctx, before); loadErr != nil {
		return page, loadErr
	} else {
		page.Runs, err = o.reports(redrive.ListEnded(ctx, o.env, last, more))
	}
	// One more was asked for, to learn whether the list goes on.
	if n := len(page.Runs); n >= more && page.Runs[n-more].Status.Ended() {
		if page.Runs = page.Runs[:n-1]; ended > 0 {
			page.Next = page.Runs[n-2].RunID
		}
	}
	return page, err
}

// RunMember is a member of a run with its dossier as it is now, which is nil once that has been purged.
type RunMember struct {
	*operation.Dossier
	redrive.Member
}

// MemberPage is part of a run's members. Next is the cursor of the rest, or empty at the end.
type MemberPage struct {
	Members []RunMember
	Next    string
	// Counts holds how many members of the whole run have each outcome.
	Counts map[redrive.Outcome]int
}

// RunMembers lists up to size members by what came of them in that run, whichever run has taken them since.
func (o *Operator) RunMembers(ctx context.Context, id string, q redrive.MemberQuery, size int) (*MemberPage, error) {
	if err := q.Normalize(); err != nil {
		return nil, &UsageError{err}
	}
	run, err := o.loadRun(ctx, id)
	if err != nil {
		return nil, err
	}
	members, next, err := redrive.ListMembers(ctx, o.env, run, q, size)
	if err != nil {
		return nil, advice.MembersUnread(run.ID, err).Wrap(err)
	}
	page, handles := &MemberPage{Next: next, Counts: map[redrive.Outcome]int{}}, make([]operation.Handle, len(members))
	for _, outcome := range redrive.Outcomes {
		page.Counts[outcome] = run.Count(outcome)
	}
	for i, m := range members {
		handles[i] = m.Handle
	}
	dossiers, err := o.records.Dossiers(ctx, handles)
	for i, d := range dossiers {
		page.Members = append(page.Members, RunMember{d, members[i]})
	}
	return page, err
}

func (o *Operator) loadRun(ctx context.Context, id string) (*redrive.Run, error) {
	run, err := redrive.Load(ctx, o.env, id)
	if errors.Is(err, port.ErrNotFound) {
		err = advice.NoSuchRun.Wrap(port.ErrNotFound)
	}
	return run, err
}

func (o *Operator) reports(runs []*redrive.Run, err error) ([]redrive.Report, error) {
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
