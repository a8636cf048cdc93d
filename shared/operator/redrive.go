package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

// Redrive is how to replay. What it leaves out comes from the redrive section of reprise.yaml.
type Redrive struct {
	// Fixed, if set, is the note of a correction that the run records on each quarantined dossier. Without it, only
	// those that are corrected or ready are replayed.
	Fixed string
	// Version is "original" or "current". It is needed only when the workflow has had a new version since the failure.
	Version string
	// MaxRate is the most to send in a second.
	MaxRate float64
}

// Preview is what a run would do.
type Preview struct {
	Eligible int
	// NotEligible counts others by their reason, in words. One that has closed since it was read is in neither.
	NotEligible map[string]int
	// Problems says for each cause why a sample of it would fail its checks, or could not be checked.
	Problems []string
	// Expected allows for the pace and the stages, but not for slow operations.
	Expected time.Duration

	client  *Client
	request redrive.Request
	blocker error
}

// PreviewRedrive says which of the dossiers a run would replay, and changes nothing.
func (c *Client) PreviewRedrive(ctx context.Context, how Redrive, dossiers ...Dossier) (*Preview, error) {
	s, err := selectionOf(dossiers)
	if err != nil {
		return nil, err
	}
	request := s.Confine(redrive.Request{Fixed: how.Fixed, Version: port.VersionChoice(how.Version)})
	request.Settings.MaxRate = how.MaxRate
	found, err := c.operator.PreviewRedrive(ctx, request, 0)
	if err != nil {
		return nil, public(err)
	}
	p := &Preview{
		Eligible: found.Eligible, NotEligible: map[string]int{}, Expected: time.Duration(found.ExpectedSeconds * float64(time.Second)),
		client: c, request: found.Pin(request), blocker: found.Blocker(),
	}
	if found.Eligible == 0 {
		p.blocker = errors.New("the preview found nothing to replay")
	}
	for obstacle, n := range found.Ineligible {
		p.NotEligible[obstacle.Text().String()] += n
	}
	for _, cause := range found.Causes {
		problem := cause.Unchecked.String()
		if cause.Problem != nil {
			problem = cause.Problem.String()
		}
		if problem != "" {
			p.Problems = append(p.Problems, fmt.Sprintf("cause %s of %s: %s", cause.Cause.Cause, cause.Workflow, problem))
		}
	}
	return p, nil
}

// Start begins a run of the dossiers that the preview counted, less any that have changed since. It returns at once.
// If none is left, or a version must be chosen first, the error is ErrRefused.
func (p *Preview) Start(ctx context.Context) (Run, error) {
	switch {
	case p.client == nil:
		return Run{}, errors.New("only a preview from PreviewRedrive can be started")
	case p.blocker != nil:
		return Run{}, marked{p.blocker, ErrRefused}
	}
	return runOf(p.client.operator.StartRedrive(ctx, p.request))
}

// RunStatus is where a run stands.
type RunStatus string

// The statuses. A paused or halted run keeps its members, and can be resumed. A completed one has dealt with each, which
// may have failed again.
const (
	RunRunning   RunStatus = "running"
	RunPaused    RunStatus = "paused"
	RunHalted    RunStatus = "halted"
	RunCancelled RunStatus = "cancelled"
	RunCompleted RunStatus = "completed"
)

// Run is a redrive as it was when it was read.
type Run struct {
	ID     string    `json:"run_id"`
	Status RunStatus `json:"status"`
	// Initial is the sum of the other four.
	Initial     int `json:"initial"`
	Completed   int `json:"completed"`
	Abandoned   int `json:"abandoned"`
	FailedAgain int `json:"failed_again"`
	Remaining   int `json:"remaining"`
	// StoppedBecause says in words why it has stopped, or is stopping.
	StoppedBecause string `json:"stopped_because,omitempty"`
}

func runOf(r redrive.Report, err error) (Run, error) {
	if _, gone := errors.AsType[*redrive.GoneError](err); gone {
		return Run{}, marked{err, ErrRefused}
	} else if err != nil {
		return Run{}, public(err)
	}
	run := Run{
		ID: r.RunID, Status: RunStatus(r.Status),
		Initial: r.Initial, Completed: r.Completed, Abandoned: r.Abandoned, FailedAgain: r.FailedAgain, Remaining: r.Remaining,
	}
	if r.Stop != nil {
		run.StoppedBecause = r.Stop.Message
	}
	return run, nil
}

// Run reports on a run.
func (c *Client) Run(ctx context.Context, id string) (Run, error) {
	return runOf(c.operator.Run(ctx, id))
}

// WaitRun returns once a run has stopped, for whatever reason. If the context ends first, the run goes on.
func (c *Client) WaitRun(ctx context.Context, id string) (Run, error) {
	for {
		run, err := c.Run(ctx, id)
		if err != nil || run.Status != RunRunning {
			return run, err
		}
		if err := c.env.Sleep(ctx, c.poll); err != nil {
			return run, err
		}
	}
}

// PauseRun asks a run to stop sending. Its status changes once what is in flight has landed.
func (c *Client) PauseRun(ctx context.Context, id string) (Run, error) {
	return runOf(c.operator.PauseRun(ctx, id))
}

// CancelRun is PauseRun for good. What it has not sent is free to join another run.
func (c *Client) CancelRun(ctx context.Context, id string) (Run, error) {
	return runOf(c.operator.CancelRun(ctx, id))
}

// Resume is how a halted run treats the members that failed. By default it tries them again.
type Resume struct {
	// Fixed is the note of the correction with which they are tried again.
	Fixed string
	// SkipFailed leaves them as they are.
	SkipFailed bool
	// AcceptCodes no longer halt the run, and members that failed with them stay failed.
	AcceptCodes []string
}

// ResumeRun lets a paused or halted run go on.
func (c *Client) ResumeRun(ctx context.Context, id string, how Resume) (Run, error) {
	return runOf(c.operator.ResumeRun(ctx, id, redrive.Resumption{Fixed: how.Fixed, SkipFailed: how.SkipFailed, AcceptCodes: how.AcceptCodes}))
}
