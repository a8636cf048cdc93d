package bench

import (
	"errors"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/bench/workload"
)

const (
	batchSize = 10
	starts    = 11
	// The warm-up gives the peer's compiler time to optimise. Both are in steps, not messages.
	warmUpSteps, measuredSteps = 2000, 3000
)

// load is what a warm function used.
type load struct{ cpuMillis, peakMiB float64 }

func (p program) underLoad(steps int) (l load, err error) {
	err = p.with(func(f *function) error {
		run := func(total int) (messages int, cpu time.Duration, err error) {
			for ; messages*steps < total; messages += batchSize {
				jobs := make([]workload.Job, batchSize)
				for i := range jobs {
					jobs[i] = newJob(steps)
				}
				if err := handler(f.invoke).deliver(jobs...); err != nil {
					return 0, 0, err
				}
			}
			cpu, err = f.cpu()
			return messages, cpu, err
		}
		_, before, err := run(warmUpSteps)
		if err != nil {
			return err
		}
		messages, after, err := run(measuredSteps)
		var peakErr error
		l.cpuMillis = millis(after-before) / float64(messages)
		l.peakMiB, peakErr = f.peakMiB()
		return errors.Join(err, peakErr)
	})
	return l, err
}

// firstAnswers returns each program's median time from its start to its answer to a message of one
// step. They take turns, so that both meet the same machine.
func firstAnswers(programs ...program) ([]float64, error) {
	times := make([][]float64, len(programs))
	for range starts {
		for i, p := range programs {
			began := time.Now()
			err := p.with(func(f *function) error {
				err := handler(f.invoke).deliver(newJob(1))
				times[i] = append(times[i], millis(time.Since(began)))
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	medians := make([]float64, len(programs))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][starts/2]
	}
	return medians, nil
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
