package workflowtest

import (
	"errors"
	"fmt"
	"io"
)

// fault is what the next calls of a step meet. With no error, it is a lost reply.
type fault struct {
	err   error
	times int
}

var errReplyLost = fmt.Errorf("the reply was lost: %w", io.ErrUnexpectedEOF)

// FailStep makes the next so many calls of a step or an effect return err without running.
// Faults of one step apply in the order in which they were added.
func (k *Kit[I]) FailStep(step string, times int, err error) {
	k.t.Helper()
	if err == nil || times < 1 {
		k.check(errors.New("FailStep needs an error, and at least one time"))
	}
	k.addFault(step, fault{err, times})
}

// LoseReply lets the next call of a step or an effect run, and loses its answer on the way back.
func (k *Kit[I]) LoseReply(step string) { k.addFault(step, fault{times: 1}) }

func (k *Kit[I]) addFault(step string, f fault) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.faults[step] = append(k.faults[step], f)
}

// Calls is how often a step's function or an effect's Do has really run, over all operations. An effect that
// RunAs sends counts under the name that it was given there.
func (k *Kit[I]) Calls(step string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.calls[step]
}

// admit counts a call, or the fault that it meets.
func (k *Kit[I]) admit(step string) (f fault) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if queue := k.faults[step]; len(queue) > 0 {
		f = queue[0]
		if queue[0].times--; queue[0].times == 0 {
			k.faults[step] = queue[1:]
		}
	}
	if f.err == nil {
		k.calls[step]++
	}
	return f
}

func (k *Kit[I]) intercept(step string, call func() error) error {
	return k.process.Intercept("the call of "+step, func() error {
		f := k.admit(step)
		if f.err != nil {
			return f.err
		}
		err := call()
		if f.times > 0 {
			return errReplyLost
		}
		return err
	})
}
