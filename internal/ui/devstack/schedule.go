package devstack

import (
	"context"
	"sync"
	"time"

	"github.com/reprise/reprise/internal/engine/monitor"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/engine/sweeper"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	dueEvery, sweepEvery        = 250 * time.Millisecond, 2 * time.Second
	purgeEvery, executionsEvery = time.Minute, 50 * time.Millisecond
	taskTimeout                 = time.Minute
	// redriveMargin is a round's time for its own work, beside a call to a worker.
	redriveMargin = 2 * time.Minute
)

// checkPause is the time between two readings of the counters. It grows with their groups, so that an idle stack
// costs about the same however many there are, up to the minute that a deployed one takes.
func checkPause(groups int) time.Duration {
	const perGroup = 20 * time.Millisecond
	return min(time.Duration(groups)*perGroup, time.Minute)
}

// schedule starts what runs by the clock. All of it is safe to cut short, so it gets no grace.
func (s *Stack) schedule() {
	var swept, nextCheck time.Time
	check := func(ctx context.Context, env *store.Env) error {
		if time.Now().Before(nextCheck) {
			return nil
		}
		groups, err := monitor.CheckAndCount(ctx, env)
		nextCheck = swept.Add(checkPause(groups))
		return err
	}
	s.every(dueEvery, "the sweep failed", func(ctx context.Context) (err error) {
		if time.Since(swept) < sweepEvery {
			_, err = sweeper.SendDue(ctx, s.env)
			return err
		}
		swept = time.Now()
		_, err = sweeper.SweepWith(ctx, s.env, check)
		return err
	})
	s.every(purgeEvery, "cannot drop expired records", s.local.Purge)

	var stepping sync.Map
	s.every(executionsEvery, "cannot read the redrive executions", func(ctx context.Context) error {
		due, err := s.local.DueExecutions(ctx)
		for _, name := range due {
			if _, busy := stepping.LoadOrStore(name, true); !busy {
				s.running.Go(func() {
					defer stepping.Delete(name)
					if err := s.local.StepExecution(s.polling, name, s.advance); s.polling.Err() == nil {
						s.report("a round of redrive execution "+name+" failed", "", err)
					}
				})
			}
		}
		return err
	})
}

func (s *Stack) advance(ctx context.Context, tick port.Tick) (next port.Next, err error) {
	var longest time.Duration
	for _, w := range s.env.Config.Workflows {
		longest = max(longest, w.Timeout.Std())
	}
	err = bounded(ctx, longest+redriveMargin, func(ctx context.Context) (err error) {
		next, err = redrive.Advance(ctx, s.env, tick)
		return err
	})
	return next, err
}

// every runs a task at once, and then with a pause between runs. A failure is logged only when it
// differs from the one before.
func (s *Stack) every(pause time.Duration, failed string, task func(context.Context) error) {
	s.running.Go(func() {
		for last := ""; ; {
			if err := bounded(s.polling, taskTimeout, task); err == nil {
				last = ""
			} else if s.polling.Err() == nil && err.Error() != last {
				last = err.Error()
				s.report(failed, "", err)
			}
			select {
			case <-time.After(pause):
			case <-s.polling.Done():
				return
			}
		}
	})
}

func bounded(ctx context.Context, timeout time.Duration, task func(context.Context) error) (err error) {
	defer catch(&err)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return task(ctx)
}
