package operator

import (
	"context"
	"errors"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/signal"
)

// SignalReceipt is what became of a signal, and what its sender should check.
type SignalReceipt struct {
	signal.Receipt
	Warning advice.Text `json:"warning,omitempty"`
}

// Counts reports whether this signal is the one that the operation takes.
func (r *SignalReceipt) Counts() bool {
	return r.Result == signal.Delivered || r.Result == signal.Stored
}

// Signal sends a signal in the operator's name. Its data is JSON, or empty for null.
func (o *Operator) Signal(ctx context.Context, t Target, name string, data []byte) (*SignalReceipt, error) {
	w, err := o.Workflow(ctx, t.Workflow)
	if err != nil {
		return nil, &UsageError{err}
	}
	sent, err := signal.Send(ctx, o.env, w, t.ID, name, data, o.name)
	if errors.Is(err, signal.ErrInvalid) {
		return nil, &UsageError{err}
	} else if err != nil {
		return nil, err
	}
	receipt := &SignalReceipt{Receipt: sent}
	switch {
	case sent.Progress == operation.Failed:
		receipt.Warning = advice.Words("the operation has failed; ").Add(advice.SeeDossier(advice.Scope{Workflow: w.Name, ID: sent.OperationID}))
	case sent.Result == signal.Late:
	case sent.Progress == operation.NeverSeen:
		receipt.Warning = advice.SignalForNobody
	case sent.Result == signal.Stored && sent.WaitingAt != "" && sent.WaitingAt != name:
		receipt.Warning = advice.SignalForAnotherWait(sent.WaitingAt)
	}
	return receipt, nil
}

// Sentence says what became of the signal, in words for any screen.
func (r *SignalReceipt) Sentence() string {
	to := r.WorkflowName + " " + r.OperationID
	switch {
	case r.Result == signal.Delivered:
		return "Delivered: " + to + " waited at " + r.Name + ", and goes on."
	case r.Result == signal.Stored:
		return "Stored: " + to + " takes it when it comes to " + r.Name + "."
	case r.Result == signal.Duplicate:
		return "Duplicate: " + to + " already has the signal " + r.Name + " from " + r.By + ", and that one counts."
	case r.Progress == operation.Succeeded:
		return "Too late: " + to + " has completed."
	}
	return "Too late: " + to + " no longer waits at " + r.Name + "."
}
