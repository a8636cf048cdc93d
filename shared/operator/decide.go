package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// Decision is a Correct, Reconcile, Resolve, Approve, Assign or Abandon.
type Decision interface {
	apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error)
}

// Correct mends an input or a step's output, and has the worker check it. With only a note, it records a repair made elsewhere.
type Correct struct {
	Note string
	// Patch is a JSON merge patch, and Replace a whole new value. Either applies to the input or, if Step is set, to that
	// step's saved output.
	Patch, Replace json.RawMessage
	Step           string
	// Rerun names steps to run again.
	Rerun []string
	// NewKey gives refused effects a new idempotency key, and AsNew accepts an id_conflict as an operation of its own.
	NewKey, AsNew bool
	// Deadline, if set, replaces the business deadline.
	Deadline time.Time
}

func (d Correct) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	return o.Correct(ctx, t, operator.Correction{
		Note: d.Note, Patch: d.Patch, Replace: d.Replace, Step: d.Step, Rerun: d.Rerun, NewKey: d.NewKey, AsNew: d.AsNew, Deadline: d.Deadline,
	})
}

// Finding is what the target has of an unknown effect.
type Finding string

// The findings.
const (
	Absent    Finding = "absent"
	Present   Finding = "present"
	Different Finding = "different"
)

// Reconcile settles an unknown effect with a finding and its evidence. The zero value has the worker ask the target.
type Reconcile struct {
	Finding  Finding
	Evidence string
	// Step is needed only when several effects are unknown.
	Step string
	// Output is the answer that the effect would have given, for the steps after it.
	Output json.RawMessage
}

func (d Reconcile) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	if d.Finding == "" && d.Evidence == "" && d.Step == "" && d.Output == nil {
		return o.Ask(ctx, t)
	}
	finding, ok := map[Finding]operation.Finding{Absent: operation.Absent, Present: operation.Matching, Different: operation.Different}[d.Finding]
	if !ok {
		return nil, fmt.Errorf("the Finding must be Absent, Present or Different, not %q", d.Finding)
	}
	return o.Reconcile(ctx, t, operator.Verdict{Finding: finding, Evidence: d.Evidence, Step: d.Step, Output: d.Output})
}

// Choice is how a review ends.
type Choice string

// The choices.
const (
	// Keep accepts what the target has.
	Keep Choice = "keep"
	// Redo has the worker undo the effect, so that a replay sends it again.
	Redo Choice = "redo"
	// Undone is Redo for an effect that has been undone by other means.
	Undone Choice = "undone"
)

// Resolve ends the review of effects that stand, but are not what the workflow would send.
type Resolve struct {
	Choice Choice
	Note   string
	// Step, if set, limits the choice to one effect.
	Step string
}

func (d Resolve) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	return o.Resolve(ctx, t, operator.Resolution{Choice: operator.Choice(d.Choice), Note: d.Note, Step: d.Step})
}

// Approve allows one replay. Whoever corrected or reconciled the dossier may not approve it.
type Approve struct{}

func (Approve) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	return o.Approve(ctx, t)
}

// Assign gives a dossier another owner.
type Assign struct{ Owner string }

func (d Assign) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	return o.Assign(ctx, t, d.Owner)
}

// Abandon gives an operation up.
type Abandon struct {
	Reason string
	// SupersededBy is the id of the operation that takes its place, if any.
	SupersededBy string
	// Undo first compensates the effects that stand. If that fails, the dossier stays open.
	Undo bool
}

func (d Abandon) apply(ctx context.Context, o *operator.Operator, t operator.Target) (*operator.Result, error) {
	return o.Abandon(ctx, t, operator.Abandonment{Reason: d.Reason, SupersededBy: d.SupersededBy, Undo: d.Undo})
}

// Result is what became of a decision's dossiers, each list in the order given.
type Result struct {
	// Decided holds the dossiers as they are afterwards, ready for the next action.
	Decided []Dossier
	// Refused includes a correction that is saved, but that the worker does not accept.
	Refused  []Remark
	Warnings []Remark
}

// Remark is a text for people about one dossier.
type Remark struct{ Workflow, ID, Text string }

// Decide applies a decision to each of the dossiers that is still as it was read. If some refuse it, the others are decided
// all the same, and the error is ErrRefused. Any other error stops it partway. The result says what was done in either case.
func (c *Client) Decide(ctx context.Context, decision Decision, dossiers ...Dossier) (Result, error) {
	if decision == nil {
		return Result{}, errors.New("the decision is nil")
	}
	s, err := selectionOf(dossiers)
	if err != nil {
		return Result{}, err
	}
	var outcomes sync.Map
	_, err = c.operator.Bulk(ctx, s, func(ctx context.Context, t operator.Target) (*operator.Result, error) {
		result, err := decision.apply(ctx, c.operator, t)
		outcomes.Store(t, outcomeOf(result, err))
		return result, err
	}, nil)
	var result Result
	for _, t := range s.Members {
		stored, _ := outcomes.Load(t)
		o, _ := stored.(outcome)
		if o.decided != nil {
			result.Decided = append(result.Decided, *o.decided)
		}
		if o.refusal != "" {
			result.Refused = append(result.Refused, Remark{t.Workflow, t.ID, o.refusal})
		}
		if o.warning != "" {
			result.Warnings = append(result.Warnings, Remark{t.Workflow, t.ID, o.warning})
		}
	}
	if err == nil && len(result.Refused) > 0 {
		first := result.Refused[0]
		err = fmt.Errorf("%d of %d %w, first %q: %s", len(result.Refused), len(s.Members), ErrRefused, first.ID, first.Text)
	}
	return result, public(err)
}

// outcome is one dossier's part of a Result. It is empty for one that an error kept from being decided.
type outcome struct {
	decided          *Dossier
	refusal, warning string
}

func outcomeOf(result *operator.Result, err error) outcome {
	switch refusal, refused := errors.AsType[*operator.Refusal](err); {
	case refused:
		return outcome{refusal: refusal.Reason.String()}
	case errors.Is(err, operation.ErrContentMissing):
		return outcome{refusal: err.Error()}
	case err != nil:
		return outcome{}
	}
	return outcome{decided: new(dossierOf(result.Dossier)), warning: result.Warning.String()}
}
