package operator

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// Standing is how far an operation has come, with a dossier or without. It holds no content.
type Standing struct {
	WorkflowName string             `json:"workflow_name"`
	OperationID  string             `json:"operation_id"`
	Status       operation.Progress `json:"status"`
	Wait         *Wait              `json:"wait,omitempty"`
	// State and FailureCode are set if it has a dossier.
	State       operation.State `json:"current_state,omitempty"`
	FailureCode string          `json:"failure_code,omitempty"`
	ClosedAt    time.Time       `json:"closed_at,omitzero"`

	Attempts int                   `json:"attempt_count,omitempty"`
	Item     string                `json:"item,omitempty"`
	Signals  []operation.Signalled `json:"signals,omitempty"`
	Tokens   int64                 `json:"model_tokens,omitempty"`
	Cost     float64               `json:"model_cost,omitempty"`
	Erased   bool                  `json:"erased,omitempty"`
}

// Wait is what an operation waits for. Until is when that ends or runs out, and is zero for items.
type Wait struct {
	Name  string             `json:"name"`
	Kind  operation.WaitKind `json:"kind"`
	Since time.Time          `json:"since"`
	Until time.Time          `json:"until,omitzero"`
	Woken bool               `json:"woken,omitempty"`
}

// Advice is what a person can do about it, if anything.
func (s *Standing) Advice() advice.Text {
	switch scope := (advice.Scope{Workflow: s.WorkflowName, ID: s.OperationID}); {
	case s.Status == operation.Failed:
		return advice.SeeDossier(scope)
	case s.Wait != nil && s.Wait.Kind == operation.WaitSignal && !s.Wait.Woken:
		return advice.SendSignal(scope, s.Wait.Name)
	}
	return nil
}

// Standing says where an operation stands. An id that is not known is no error.
func (o *Operator) Standing(ctx context.Context, t Target) (*Standing, error) {
	s, _, err := o.lookUp(ctx, t)
	return s, err
}

func (o *Operator) lookUp(ctx context.Context, t Target) (*Standing, *operation.Record, error) {
	h, err := o.handle(ctx, t)
	if err != nil {
		return nil, nil, &UsageError{err}
	}
	r, err := o.records.Lookup(ctx, h)
	if err != nil {
		return nil, nil, err
	}
	if r == nil {
		return &Standing{WorkflowName: h.Workflow(), OperationID: operation.ShortID(t.ID), Status: operation.NeverSeen}, nil, nil
	}
	item, _ := r.Item()
	s := &Standing{
		WorkflowName: r.Workflow(), OperationID: r.ID(), Status: r.Progress(), State: r.State(), FailureCode: r.Failure().Code,
		ClosedAt: r.Closure().At.Time(), Attempts: r.Attempts(), Item: item.Name, Signals: r.Signals(),
		Tokens: r.Usage().Tokens(), Cost: r.Usage().Cost, Erased: r.Erased(),
	}
	if w := r.Waiter(); w != nil {
		s.Wait = &Wait{Name: w.Name, Kind: w.Kind, Since: w.Since, Until: w.Until, Woken: w.Woken}
	}
	return s, r, nil
}

// NoResult says why a completed operation has no result.
type NoResult string

// The reasons.
const (
	// ResultNotKept is by the settings, or because no handler of this release ran to its end.
	ResultNotKept NoResult = "not_kept"
	ResultErased  NoResult = "erased"
	// ResultLost means that its blob is gone or damaged.
	ResultLost NoResult = "lost"
)

// Answer is a Standing, with the result of an operation that has completed.
type Answer struct {
	*Standing
	Result   json.RawMessage `json:"result,omitempty"`
	NoResult NoResult        `json:"no_result,omitempty"`
}

// Reading an operation again and again starts at the first pause, and slows to the last.
const firstPause, lastPause = 100 * time.Millisecond, 2 * time.Second

// Answer reads an operation's result, and waits so long for the operation to complete or fail. If there is a
// dossier, its history records the reading before it happens.
func (o *Operator) Answer(ctx context.Context, t Target, patience time.Duration) (*Answer, error) {
	until := o.env.Now().Add(patience)
	for pause := firstPause; ; pause = min(lastPause, pause+pause/2) {
		s, r, err := o.lookUp(ctx, t)
		left := until.Sub(o.env.Now())
		switch {
		case err != nil:
			return nil, err
		case s.Status == operation.Succeeded:
			return o.readResult(ctx, s, r)
		case s.Status == operation.Failed || left <= 0:
			return &Answer{Standing: s}, nil
		}
		if err := o.env.Sleep(ctx, min(pause, left)); err != nil {
			return nil, err
		}
	}
}

func (o *Operator) readResult(ctx context.Context, s *Standing, r *operation.Record) (_ *Answer, err error) {
	if r.HasDossier() && !r.Result().IsZero() {
		r, err = o.recordReading(ctx, Target{Workflow: r.Workflow(), ID: r.ID()}, func(*operation.Record) (string, error) { return "the result", nil })
		if errors.Is(err, errErased) {
			return &Answer{Standing: s, NoResult: ResultErased}, nil
		} else if err != nil {
			return nil, err
		}
	}
	switch {
	case r.Erased():
		return &Answer{Standing: s, NoResult: ResultErased}, nil
	case r.Result().IsZero():
		return &Answer{Standing: s, NoResult: ResultNotKept}, nil
	}
	result, err := o.records.Read(ctx, r.Result())
	if errors.Is(err, operation.ErrContentMissing) {
		return &Answer{Standing: s, NoResult: ResultLost}, nil
	} else if err != nil {
		return nil, err
	}
	return &Answer{Standing: s, Result: result}, nil
}
