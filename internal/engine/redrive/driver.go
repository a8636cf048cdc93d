package redrive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	// callBudget is how long one call of the redrive function keeps working.
	callBudget = 10 * time.Second
	// drainLimit is how long a stopping run waits for what is in flight, so that its counts are fresh.
	drainLimit = 5 * time.Second
	maxErrors  = 5
	// Waits are in seconds. A pause is noticed only after one.
	errorWait = 3
	maxWait   = 5

	parallelCalls  = 16
	parallelWrites = 64
)

// errSuperseded means that another execution, or a stop, has taken the run over.
var errSuperseded = errors.New("the run is no longer this execution's")

// cannotSend is a failure to reach a worker or a queue. The run waits, and halts if it lasts.
type cannotSend struct{ error }

// driver advances one run for one call. Its work goes in rounds, each of which is safe to repeat
// and ends in one write.
type driver struct {
	env      *store.Env
	records  store.Records
	run      *Run
	pages    map[int]*page
	selector *selector

	// idle is how long to sleep after the round, and idled how long the call has had nothing to do.
	idle, idled time.Duration
	// calledWorker ends the call after the round, which may have taken a worker's whole timeout.
	calledWorker bool
	// unstarted counts the members in flight that no worker has taken yet.
	unstarted int
	// accessChecked lists the workflows whose own check has passed in this call.
	accessChecked []string
	backlogReadAt time.Time
}

func newDriver(env *store.Env, run *Run) *driver {
	return &driver{env: env, records: env.Records(), run: run, pages: map[int]*page{}}
}

// Advance is the redrive function: it works on a run for a while, and says what comes next.
func Advance(ctx context.Context, env *store.Env, tick port.Tick) (port.Next, error) {
	run, err := runOf(ctx, env, tick)
	if refusal, refused := errors.AsType[*refusedError](err); refused {
		return port.Next{Format: operation.Format, Phase: port.PhaseRefused, Reason: refusal.Error()}, nil
	} else if err != nil {
		return port.Next{}, err
	}
	d, wait := newDriver(env, run), 0
	if run.Status == Running && run.Execution == tick.Execution {
		if wait, err = d.drive(ctx); errors.Is(err, errSuperseded) {
			run, err = Load(ctx, env, run.ID)
		}
		if err != nil {
			return port.Next{}, err
		}
	}
	next := port.Next{Format: operation.Format, RunID: run.ID, Phase: run.Phase, WaitSeconds: wait}
	switch {
	case run.Status != Running:
		next.Phase = finalPhases[run.Status]
		if run.Stop != nil {
			next.Reason = run.Stop.Message
		}
	case run.Execution != tick.Execution:
		next.Phase = port.PhaseHandedOver
		return next, startExecution(ctx, env, run)
	}
	return next, nil
}

var finalPhases = map[Status]port.Phase{
	Paused: port.PhasePaused, Halted: port.PhaseHalted,
	Cancelled: port.PhaseCancelled, Completed: port.PhaseDone,
}

// drive returns how many seconds the execution should wait before it calls again.
func (d *driver) drive(ctx context.Context) (int, error) {
	run, until := d.run, d.env.Now().Add(callBudget)
	if run.Rounds++; run.Rounds > run.Request.Settings.RoundsPerExecution {
		run.nextExecution()
		return 0, d.commit(ctx)
	}
	for phase := run.Phase; ; {
		d.idle = 0
		err := d.round(ctx)
		blocked, isBlocked := errors.AsType[*cannotSend](err)
		if isBlocked {
			d.env.Log().Warn("a redrive cannot send", "run_id", run.ID, "error", blocked.error)
			if run.Errors++; run.Errors >= maxErrors {
				d.halt(ReasonCannotSend, "", blocked.Error())
			}
		} else if err != nil {
			return 0, err
		}
		if err := d.commit(ctx); err != nil {
			return 0, err
		}
		switch d.idled += d.idle; {
		case isBlocked:
			return errorWait, nil
		case run.Status != Running || run.Phase != phase || d.calledWorker || !d.env.Now().Before(until):
			return 0, nil
		case d.idled > 2*time.Second || d.idle > 0 && run.Phase == port.PhaseObserve && run.Members[inFlight] > pageSize:
			// Waiting in the state machine costs nothing, while each round here reads every member in flight.
			return min(maxWait, 1+run.Members[inFlight]/pageSize), nil
		}
		if err := d.env.Sleep(ctx, d.idle); err != nil {
			return 0, err
		}
	}
}

func (d *driver) round(ctx context.Context) error {
	run := d.run
	if run.StopRequest != nil && (run.Stop == nil || run.StopRequest.Status == Cancelled) {
		run.stopFor(run.StopRequest)
	}
	switch {
	case run.Stop != nil:
		return d.drain(ctx)
	case run.Retry != nil:
		return d.takeBack(ctx)
	case run.Phase == port.PhaseFreeze:
		return d.freeze(ctx)
	case run.Phase == port.PhaseRehearse:
		return d.rehearse(ctx)
	case run.Phase == port.PhaseReconcile:
		return d.reconcile(ctx)
	}
	return d.ramp(ctx)
}

// drain sends nothing more, and stops the run once what is in flight has
// finished, or drainLimit has passed.
func (d *driver) drain(ctx context.Context) error {
	if err := d.observe(ctx); err != nil {
		return err
	}
	if d.run.Members[inFlight] > 0 && d.env.Now().Sub(d.run.Stop.At) < drainLimit {
		d.idle = pollInterval
		return nil
	}
	d.stop()
	return nil
}

func (d *driver) stop() {
	run := d.run
	if run.Status == Running {
		run.StoppedAt = d.env.Now()
	}
	run.Status, run.StopRequest = run.Stop.Status, nil
	d.env.Log().Warn("a redrive stopped", "run_id", run.ID, "status", run.Status, "reason", run.Stop.Reason, "message", run.Stop.Message)
	if run.Status == Halted {
		d.env.Measure(port.Metric{Name: "RunsHalted", Value: 1})
	}
}

// commit writes the round. An operator's stop request that arrived meanwhile is taken in, not overwritten.
func (d *driver) commit(ctx context.Context) error {
	run, dirty := d.run, d.dirtyPages()
	run.Step++
	err := store.CompareAndSwap(store.MaxRaces, func() error {
		return save(ctx, d.env, run, dirty...)
	}, func(lost *port.ConflictError) error {
		current, err := winner(lost)
		if err != nil {
			return err
		}
		if current.Step != run.Step-1 {
			return errSuperseded
		}
		run.token, run.StopRequest = current.token, current.StopRequest
		if run.Status != Running && !run.Status.Ended() && run.StopRequest != nil && run.StopRequest.Status == Cancelled {
			run.Status = Cancelled
			run.stopFor(run.StopRequest)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("write run %s: %w", run.ID, err)
	}
	for _, p := range dirty {
		p.dirty = false
	}
	maps.DeleteFunc(d.pages, func(number int, _ *page) bool {
		return number != run.NextPage && !slices.Contains(run.OpenPages, number)
	})
	return nil
}

func (d *driver) dirtyPages() []*page {
	var dirty []*page
	for _, number := range slices.Sorted(maps.Keys(d.pages)) {
		if d.pages[number].dirty {
			dirty = append(dirty, d.pages[number])
		}
	}
	return dirty
}

func (d *driver) actor() string { return "redrive " + d.run.ID }

func (d *driver) accepts(code string) bool { return slices.Contains(d.run.Accepted, code) }
