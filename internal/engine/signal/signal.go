// Package signal gives a waiting operation what it waits for.
package signal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	// MaxData leaves a signal well within one item of the store.
	MaxData      = 128 << 10
	maxNameBytes = 128
	maxSender    = 256
)

// Result is what became of a signal.
type Result string

// The results.
const (
	// Delivered means that the operation waited for it, and is being woken.
	Delivered Result = "delivered"
	// Stored means that it counts, and is kept until the operation comes to that wait.
	Stored Result = "stored"
	// Duplicate means that an earlier one counts.
	Duplicate Result = "duplicate"
	// Late means that the wait has run out, or the operation has ended.
	Late Result = "late"
)

// Receipt says what a signal led to.
type Receipt struct {
	WorkflowName string `json:"workflow_name"`
	OperationID  string `json:"operation_id"`
	Name         string `json:"name"`
	Result       Result `json:"result"`
	// By is who sent the signal that counts.
	By string `json:"by,omitempty"`
	// Progress is the operation's as the signal found it, and WaitingAt names the wait that it was at.
	Progress  operation.Progress `json:"status"`
	WaitingAt string             `json:"waiting_at,omitempty"`
}

// ErrInvalid is wrapped by the error for a signal that no operation could take.
var ErrInvalid = errors.New("the signal is refused")

func check(w *config.Workflow, id, name string, data []byte) error {
	switch {
	case w.Parts().Folder == "":
		return fmt.Errorf("%w: workflow %s has no handler of yours that could await one", ErrInvalid, w.Name)
	case id == "":
		return fmt.Errorf("%w: it needs an operation's id", ErrInvalid)
	case name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("%w: its name must be 1 to %d bytes of printable text", ErrInvalid, maxNameBytes)
	case len(data) > MaxData:
		return fmt.Errorf("%w: its data has %d bytes, and may have %d", ErrInvalid, len(data), MaxData)
	case !json.Valid(data) || !utf8.Valid(data):
		return fmt.Errorf("%w: its data is not JSON", ErrInvalid)
	}
	return nil
}

// Send stores a signal unless one came before it, and wakes the operation if that waits for it. It is safe to
// repeat. No data is null.
func Send(ctx context.Context, env *store.Env, w *config.Workflow, id, name string, data []byte, by string) (Receipt, error) {
	if len(data) == 0 {
		data = []byte("null")
	}
	if err := check(w, id, name, data); err != nil {
		return Receipt{}, err
	}
	s := &sending{
		env: env, handle: operation.HandleOf(w.Name, id), Receipt: Receipt{WorkflowName: w.Name, OperationID: operation.ShortID(id), Name: name},
		signal: store.Signal{Format: operation.Format, Data: data, By: operation.Clip(by, maxSender), At: env.Now()},
	}
	err := store.CompareAndSwap(store.MaxRaces, func() error { return s.try(ctx) }, func(*store.StaleError) error { return nil })
	return s.Receipt, err
}

type sending struct {
	Receipt
	env    *store.Env
	handle operation.Handle
	signal store.Signal
}

// try returns a *store.StaleError if it must look again.
func (s *sending) try(ctx context.Context) error {
	records, now := s.env.Records(), s.env.Now()
	r, err := records.Lookup(ctx, s.handle)
	if err != nil {
		return err
	}
	var step operation.Step
	var wait operation.Wait
	if s.Progress = r.Progress(); s.Progress != operation.NeverSeen {
		s.handle = r.Handle()
		step, _ = r.Step(s.Name)
		wait, _ = r.Wait()
		if s.Result == Stored && r.Closed() && !slices.ContainsFunc(r.Signals(), s.isOurs) {
			// It was stored in the place of one that had gone with its operation.
			s.Result, s.By = "", ""
		}
		if s.WaitingAt = wait.Name; s.Result == "" && s.isSettled(r, step) {
			return nil
		}
		if s.Result == "" && step.Status != "" && step.Wait.Kind != operation.WaitSignal {
			return fmt.Errorf("%w: in this operation, %s is a step that takes no signal", ErrInvalid, s.Name)
		}
	}
	var with []port.Write
	awaited := wait.Name == s.Name && wait.Kind == operation.WaitSignal
	if s.Result == "" {
		box, err := records.Signal(ctx, s.handle, s.Name, step.SignalRound())
		switch first := box.Value; {
		case err != nil:
			return err
		case first.Expired, !first.Exists() && step.Status == operation.StepWaiting && now.After(step.Wait.Until.Time()):
			s.Result = Late
			return nil
		case first.Exists():
			// Its sender may have failed before waking the operation.
			s.Result, s.By = Duplicate, first.By
		default:
			if !awaited || !wait.Due.Time().After(now) {
				return s.storeAlone(ctx, box)
			}
			write, err := box.Write(s.env, s.signal)
			if err != nil {
				return err
			}
			with = append(with, write)
		}
	}
	if !awaited || !r.Wake(now, true) {
		return nil
	}
	// The signal and the due time are one write, so that no crash leaves an operation asleep beside its signal.
	if err := records.Save(ctx, r, with...); err != nil {
		return err
	}
	if s.Result != Duplicate {
		s.Result, s.By = Delivered, s.signal.By
	}
	if err := s.env.SendReference(ctx, port.WorkQueue(r.Workflow()), r); err != nil {
		s.env.Log().Warn("a signal is stored, and the sweeper will wake its operation", "workflow", r.Workflow(), "error", err)
	}
	return nil
}

func (s *sending) isOurs(taken operation.Signalled) bool {
	return taken.Name == s.Name && taken.By == s.signal.By && taken.At.Equal(s.signal.At)
}

// isSettled reports whether the record alone shows that the signal comes too late, or second.
func (s *sending) isSettled(r *operation.Record, step operation.Step) bool {
	switch {
	case step.Wait.Kind == operation.WaitSignal && step.Status == operation.StepDone:
		s.Result, s.By = Duplicate, step.Wait.By
	case step.Wait.Kind == operation.WaitSignal && step.Status == operation.StepRerun && r.NeedsPerson():
		// Its sender answers the wait that has ended. A correction may yet change what the next one asks.
		s.Result = Late
	case r.Closed() || step.Wait.Kind == operation.WaitSignal && step.Status == operation.StepExpired:
		s.Result = Late
		for _, taken := range r.Signals() {
			if taken.Name == s.Name && r.Closed() {
				s.Result, s.By = Duplicate, taken.By
			}
		}
	}
	return s.Result != ""
}

// storeAlone is for an operation that does not wait for the signal yet. It may begin to meanwhile, so the
// record is read once more.
func (s *sending) storeAlone(ctx context.Context, box *store.Document[store.Signal]) error {
	err := s.env.Records().SaveEarly(ctx, box, s.signal)
	if _, lost := errors.AsType[*port.ConflictError](err); err != nil && !lost {
		return err
	} else if !lost {
		s.Result, s.By = Stored, s.signal.By
	}
	return &store.StaleError{}
}
