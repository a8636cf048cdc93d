package redrive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Resumption is how an operator lets a run go on.
type Resumption struct {
	By string
	// Seen, if set, is the time of the stop that the operator answers. A run that has stopped again since is refused.
	Seen time.Time
	// AcceptCodes no longer halt the run. Members that failed with them stay failed.
	AcceptCodes []string
	// Fixed is the note of the correction with which the other failed members are tried again.
	Fixed string
	// SkipFailed leaves all failed members as they are.
	SkipFailed bool
	Version    port.VersionChoice
}

// Resume lets a paused or halted run go on, or one whose execution is gone.
func Resume(ctx context.Context, env *store.Env, id string, how Resumption) (*Run, error) {
	if err := checkVersion(&how.Version); err != nil {
		return nil, err
	}
	run, err := update(ctx, env, id, func(run *Run) ([]*page, error) {
		switch alive, err := isAlive(ctx, env, run); {
		case err != nil:
			return nil, err
		case run.Status.Ended():
			return nil, fmt.Errorf("run %s is %s: start a new one", run.ID, run.Status)
		case !how.Seen.IsZero() && run.Stop != nil && !run.Stop.At.Equal(how.Seen):
			return nil, fmt.Errorf("run %s has stopped again since you looked: read why first", run.ID)
		case alive && (run.Stop != nil || run.StopRequest != nil):
			return nil, fmt.Errorf("run %s is still stopping: try again in a few seconds", run.ID)
		case alive && (len(how.AcceptCodes) > 0 || how.Version != "" || how.Fixed != "" || how.SkipFailed):
			return nil, fmt.Errorf("run %s is running: pause it before you change it", run.ID)
		case alive:
			return nil, store.ErrUnchanged
		}
		run.resume(how, env.Now())
		if how.Fixed != "" && run.Retry != nil {
			if err := newDriver(env, run).checkRetry(ctx); err != nil {
				return nil, err
			}
		}
		run.nextExecution()
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	return run, startExecution(ctx, env, run)
}

// resume starts a halted run again from a first stage, because nothing shows yet that the repair worked.
func (r *Run) resume(how Resumption, now time.Time) {
	for _, code := range how.AcceptCodes {
		if code = strings.ToLower(code); !slices.Contains(r.Accepted, code) && len(r.Accepted) < maxCodes {
			r.Accepted = append(r.Accepted, code)
		}
	}
	if r.Stop != nil && r.Stop.Status == Halted {
		if stage := r.stage(); stage != nil && stage.EndedAt.IsZero() {
			stage.EndedAt = r.Stop.At
		}
		r.Pace.Restart, r.Recent, r.NotRetried = true, Recent{}, nil
		if !how.SkipFailed && r.Retry == nil {
			note := cmp.Or(operation.CleanNote(how.Fixed), "run "+r.ID+" was resumed after a halt")
			r.Retry = &Retry{By: how.By, Note: note, Then: r.Phase, ThenPass: r.Pass}
			r.enter(port.PhaseFreeze)
		}
	}
	r.Request.Version = cmp.Or(how.Version, r.Request.Version)
	r.Status, r.Stop, r.StopRequest, r.Audit, r.Errors, r.ResumedAt = Running, nil, nil, nil, 0, now
	r.StoppedAt = time.Time{}
	r.Step++
}

// takeBack makes one page's failed members pending again, after an operator has resumed a halted run.
func (d *driver) takeBack(ctx context.Context) error {
	run := d.run
	if run.Pass == 0 {
		// What was still in flight at the halt may have failed since.
		if err := d.observe(ctx); err != nil {
			return err
		}
	}
	if run.Members[failedAgain] == 0 || run.Pass >= run.Pages {
		run.Phase, run.Pass, run.Retry = run.Retry.Then, run.Retry.ThenPass, nil
		return nil
	}
	p, err := d.page(ctx, run.Pass)
	if err != nil {
		return err
	}
	entries := d.failedMembers(p)
	why := slices.Repeat([]advice.Obstacle{advice.AlreadyClosed}, len(entries))
	err = d.env.Try(len(entries), parallelWrites, func(i int) error {
		_, err := d.records.Update(ctx, entries[i].Handle, func(r *operation.Record) error {
			if why[i] = d.retryObstacle(r); why[i] != "" {
				return store.ErrUnchanged
			}
			correctIfQuarantined(r, run.Request.Kind, run.Retry.Note, d.env.Act(run.Retry.By))
			r.Enrol(run.ID, p.Number)
			return nil
		})
		if errors.Is(err, port.ErrNotFound) {
			why[i] = advice.AlreadyClosed
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, s := range entries {
		if why[i] != "" {
			count(&run.NotRetried, why[i], 1)
			continue
		}
		d.move(s, pending)
		run.NextPage = min(run.NextPage, p.Number)
	}
	run.Pass++
	return nil
}

// retryObstacle returns why a member that failed in the run cannot be tried again, or nothing.
func (d *driver) retryObstacle(r *operation.Record) advice.Obstacle {
	switch {
	case r == nil || r.Closed():
		return advice.AlreadyClosed
	case !d.owns(r):
		return advice.TakenByRun
	case r.HasUnsettled():
		return advice.EffectUnknown
	}
	return obstacle(d.env, r, true)
}

func (d *driver) failedMembers(p *page) []entry {
	return slices.DeleteFunc(p.entries(failedAgain), func(s entry) bool { return d.accepts(s.Code) })
}

// checkRetry refuses a note of a fix that would reach none of the members that failed. The run would go on
// with others, as if the fix had been tried.
func (d *driver) checkRetry(ctx context.Context) error {
	var blocked map[advice.Obstacle]int
	for number, left := 0, d.run.Members[failedAgain]; left > 0 && number < d.run.Pages; number++ {
		p, err := d.page(ctx, number)
		if err != nil {
			return err
		}
		left -= len(p.entries(failedAgain))
		records, err := d.load(ctx, d.failedMembers(p))
		if err != nil {
			return err
		}
		for _, r := range records {
			switch why := d.retryObstacle(r); why {
			case "":
				return nil
			case advice.AlreadyClosed, advice.TakenByRun:
			default:
				count(&blocked, why, 1)
			}
		}
	}
	if len(blocked) == 0 {
		return nil
	}
	return advice.NoneToRetry(d.run.ID, blocked).Err()
}
