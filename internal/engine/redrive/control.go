package redrive

import (
	"cmp"
	"context"
	"encoding/json"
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

// maxInlineIDs is the most ids that a run keeps in its own item.
const maxInlineIDs = 50

func newRunID(env *store.Env) string {
	return env.Now().Format("20060102-150405-") + operation.Digest(env.NewToken())[:6]
}

// Start creates a run and its first execution. For a pinned request that has been started, it returns that run.
func Start(ctx context.Context, env *store.Env, request Request, by string) (*Run, error) {
	if request.RunID == "" {
		return create(ctx, env, newRunID(env), request, by)
	}
	run, err := Load(ctx, env, request.RunID)
	if errors.Is(err, port.ErrNotFound) {
		if run, err = create(ctx, env, request.RunID, request, by); run != nil {
			return run, err
		}
		// Another start of it may have won, and taken its operations.
		if run, _ = Load(ctx, env, request.RunID); run != nil {
			err = nil
		}
	}
	if err != nil || run.Status != Running {
		return run, err
	}
	return run, startExecution(ctx, env, run)
}

func create(ctx context.Context, env *store.Env, id string, request Request, by string) (*Run, error) {
	run, err := newRun(env, id, request, by)
	if err != nil {
		return nil, err
	}
	if request.Shown != nil {
		if err := anyCanJoin(ctx, env, run.Request); err != nil {
			return nil, err
		}
		if run.Shown, err = putList(ctx, env, id, request.Shown); err != nil {
			return nil, err
		}
	}
	if ids := run.Request.Filter.IDs; len(ids) > maxInlineIDs {
		if run.IDs, err = putList(ctx, env, id, ids); err != nil {
			return nil, err
		}
		run.Request.Filter.IDs = nil
	}
	run.nextExecution()
	if err := save(ctx, env, run); err != nil {
		return nil, fmt.Errorf("write the run: %w", err)
	}
	return run, startExecution(ctx, env, run)
}

// putList stores a list of a run's request, for readList.
func putList(ctx context.Context, env *store.Env, run string, list []string) (blob string, _ error) {
	data, _ := json.Marshal(list)
	return env.Records().PutBlob(ctx, runContent(run), data)
}

func newRun(env *store.Env, id string, request Request, by string) (*Run, error) {
	if err := request.complete(env); err != nil {
		return nil, err
	}
	if ids := request.Filter.IDs; ids != nil && len(ids) == 0 {
		// Stored, an empty list would read as no list at all.
		return nil, errors.New("the list of ids is empty")
	}
	format := request.Filter.FormatNeeded()
	if request.SharedIDs {
		format = 2
	}
	return &Run{
		Format: format, ID: id, Status: Running, StartedBy: by, CreatedAt: env.Now(),
		Request: request, Phase: port.PhaseFreeze, Accepted: request.Accept, Previewed: len(request.Shown),
	}, nil
}

// Check refuses a request that is impossible.
func (r Request) Check(env *store.Env) error { return r.complete(env) }

// Refuses returns a function that says why an operation could not join the request's run, or nothing.
func (r Request) Refuses(env *store.Env) func(context.Context, *operation.Record) (advice.Obstacle, error) {
	return newSelector(env, r, "").refuses
}

// complete fills in the defaults, and refuses what is impossible.
func (r *Request) complete(env *store.Env) error {
	if r.AsOf.IsZero() {
		r.AsOf = env.Now()
	}
	r.Settings = r.Settings.Over(env.Config.Redrive)
	if len(r.Fixed) > operation.MaxNote {
		return fmt.Errorf("the note of the fix has %d bytes, and may have %d", len(r.Fixed), operation.MaxNote)
	}
	r.Fixed = operation.CleanNote(r.Fixed)
	r.Kind = cmp.Or(strings.ToLower(r.Kind), "config")
	if !slices.Contains(operation.CorrectionKinds, r.Kind) {
		return fmt.Errorf("there is no kind of correction %q: use one of %v", r.Kind, operation.CorrectionKinds)
	}
	return errors.Join(checkVersion(&r.Version), r.Settings.Validate(), r.Filter.Normalize(env.Config))
}

func checkVersion(choice *port.VersionChoice) error {
	switch *choice = port.VersionChoice(strings.ToLower(string(*choice))); *choice {
	case "", port.VersionOriginal, port.VersionCurrent:
		return nil
	}
	return fmt.Errorf("the version must be original or current, not %q", *choice)
}

func (r *Run) nextExecution() {
	r.Executions++
	r.Execution, r.Rounds = fmt.Sprintf("%s-%d", r.ID, r.Executions), 0
}

// startExecution is safe to repeat, since an execution's name can be used only once.
func startExecution(ctx context.Context, env *store.Env, run *Run) error {
	input, _ := json.Marshal(map[string]any{"format": operation.Format, "run_id": run.ID})
	if err := env.Executions.Start(ctx, run.Execution, input); err != nil {
		return advice.RunNotStarted(run.ID, err).Wrap(err)
	}
	return nil
}

// Interrupt asks a run to pause or to cancel. A running one does so within a round; any other at once.
func Interrupt(ctx context.Context, env *store.Env, id string, status Status, by string) (*Run, error) {
	return RequestStop(ctx, env, id, Stop{Status: status, Reason: ReasonOperator, Message: string(status) + " by " + by})
}

// RequestStop is Interrupt for any reason.
func RequestStop(ctx context.Context, env *store.Env, id string, why Stop) (*Run, error) {
	status := why.Status
	// Step Functions is asked only once. Asking on every try would be so slow that the execution, which
	// writes the run several times a second, would win every race.
	var knownAlive string
	return update(ctx, env, id, func(run *Run) ([]*page, error) {
		switch {
		case run.Status == status, status == Paused && run.Status == Halted:
			return nil, store.ErrUnchanged
		case run.Status.Ended():
			return nil, fmt.Errorf("run %s is already %s", run.ID, run.Status)
		case run.StopRequest != nil && run.StopRequest.Status == Cancelled && status == Paused:
			return nil, fmt.Errorf("run %s is being cancelled", run.ID)
		}
		why.At = env.Now()
		stop := run.newStop(why)
		if run.Status != Running || run.Execution != knownAlive {
			if alive, err := isAlive(ctx, env, run); err != nil {
				return nil, err
			} else if !alive {
				return stopNow(ctx, env, run, stop)
			}
		}
		run.StopRequest, knownAlive = stop, run.Execution
		return nil, nil
	})
}

// stopNow stops a run that no execution is advancing, with its counts brought up to date.
func stopNow(ctx context.Context, env *store.Env, run *Run, stop *Stop) ([]*page, error) {
	d := newDriver(env, run)
	run.stopFor(stop)
	run.Step++
	if err := d.observe(ctx); err != nil {
		return nil, err
	}
	d.stop()
	return d.dirtyPages(), nil
}

func isAlive(ctx context.Context, env *store.Env, run *Run) (bool, error) {
	if run.Status != Running {
		return false, nil
	}
	alive, err := env.Executions.Running(ctx, run.Execution)
	if errors.Is(err, port.ErrNotFound) {
		return false, nil
	}
	return alive, err
}

func (r *Run) enter(phase port.Phase) { r.Phase, r.Pass = phase, 0 }

// startGrace is how long an execution that was never seen may take to appear.
const startGrace = time.Minute

// Watch pauses the runs whose execution was stopped or failed, so that they show as resumable. It also counts
// the outcomes that have come in for runs that are no longer running.
func Watch(ctx context.Context, env *store.Env) (paused int, err error) {
	active, err := List(ctx, env, 0)
	for _, listed := range active {
		if listed.Status != Running {
			continue
		}
		_, watchErr := update(ctx, env, listed.ID, func(run *Run) ([]*page, error) {
			if run.Status != Running {
				return nil, store.ErrUnchanged
			}
			alive, err := env.Executions.Running(ctx, run.Execution)
			unseen := errors.Is(err, port.ErrNotFound)
			if err != nil && !unseen {
				return nil, err
			}
			if alive || unseen && env.Now().Sub(run.UpdatedAt) < startGrace {
				return nil, store.ErrUnchanged
			}
			paused++
			return stopNow(ctx, env, run, cmp.Or(run.Stop, run.StopRequest, run.newStop(Stop{
				Status: Paused, At: env.Now(), Reason: ReasonExecutionStopped,
				Message: "execution " + run.Execution + " was stopped or failed",
			})))
		})
		err = errors.Join(err, watchErr)
	}
	return paused, errors.Join(err, settleStopped(ctx, env))
}
