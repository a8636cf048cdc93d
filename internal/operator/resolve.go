package operator

import (
	"context"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store/port"
)

// Choice is how a review ends, short of abandoning the operation.
type Choice string

// The choices.
const (
	// Keep accepts what the target has.
	Keep Choice = "keep"
	// Redo has the worker undo the effect. The replay sends it again, under a new key.
	Redo Choice = "redo"
	// Undone is Redo for an effect that the operator has undone by hand.
	Undone Choice = "undone"
)

// Resolution ends a review.
type Resolution struct {
	Choice Choice
	Note   string
	// Step, if set, limits the choice to one of the effects in review.
	Step string
}

// Check refuses a resolution that is wrong for any dossier.
func (res Resolution) Check() error { return res.complete() }

func (res *Resolution) complete() (err error) {
	if !slices.Contains([]Choice{Keep, Redo, Undone}, res.Choice) {
		return usage(advice.Words("choose ").Either("--keep, --redo or --undone", "what becomes of the effect"))
	}
	res.Note, err = note(noteField, res.Note)
	return err
}

// Resolve ends the review of effects that stand but are not what the workflow would now send.
func (o *Operator) Resolve(ctx context.Context, t Target, res Resolution) (*Result, error) {
	if err := res.complete(); err != nil {
		return nil, err
	}
	r, err := o.load(ctx, t)
	if err == nil {
		err = o.allowed(ActionResolve, r)
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, step := range r.StepsWhere(operation.Step.InReview) {
		if res.Step == "" || res.Step == step.Name {
			names = append(names, step.Name)
		}
	}
	if len(names) == 0 {
		return nil, refuse(r, "it has no effect %q in review", res.Step)
	}
	t = Target{Workflow: r.Workflow(), ID: r.ID(), Revision: r.Revision()}
	if res.Choice == Redo {
		if t.Revision, err = o.undo(ctx, r, names); err != nil {
			return nil, err
		}
	}
	r, result, err := o.change(ctx, t, func(r *operation.Record) error {
		for _, name := range names {
			step, _ := r.Step(name)
			if step.Effect.Review, step.Effect.Kept = "", res.Choice == Keep; res.Choice != Keep {
				step.Status = operation.EffectUndone
			}
			r.SetStep(step)
			r.Note(o.act(), "the review of effect "+name+" ends with "+string(res.Choice)+": "+res.Note)
		}
		if len(r.StepsWhere(operation.Step.InReview)) == 0 {
			r.Correct(operation.Correction{Kind: "data", Note: res.Note}, o.act())
		}
		return nil
	})
	if err != nil || r.State() != operation.Corrected {
		return result, err
	}
	return result, o.validate(ctx, r, result)
}

// undo has the worker compensate the named effects, or all that stand. It returns the new revision.
func (o *Operator) undo(ctx context.Context, r *operation.Record, steps []string) (int64, error) {
	if err := o.needsWorker(r); err != nil {
		return 0, err
	}
	answer, err := kind.CallOne(ctx, o.env, r.Handle(), port.Call{Verb: port.VerbUndo, Actor: o.name, Revision: r.Revision(), Steps: steps})
	if err == nil && answer.Refused != "" {
		err = refuse(r, "%s", answer.Refused)
	}
	return answer.Revision, err
}
