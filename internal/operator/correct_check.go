package operator

import (
	"context"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/failure"
)

// checkFit refuses, before anything is saved, a step's output or an item's input that its Go type cannot take. What
// the handler's rules say is asked afterwards, since it may take several corrections to satisfy those.
func (o *Operator) checkFit(ctx context.Context, r *operation.Record, c operation.Correction) error {
	subject := "the output of step " + c.Step
	if _, isItem := r.Item(); c.After == "" || c.Step == "" && !isItem {
		return nil
	} else if c.Step == "" {
		subject = "the item's input"
	}
	call := port.Call{Verb: port.VerbPlan, Version: port.VersionEither, Revision: r.Revision(), Proposed: &c}
	// A worker that does not answer is reported by the validation that follows, and the replay checks the value too.
	checked, _ := kind.CallOne(ctx, o.env, r.Handle(), call)
	if p := checked.Problem; p != nil && p.Code == operation.CodeInvalidCorrection && p.Step == c.Step {
		return refuse(r, "nothing was changed, because %s would not be valid: %s", subject, p.Summary)
	}
	return nil
}

// try has the worker run a corrected operation on its saved results. If that comes to the step whose rule refused
// the data, the step is rehearsed too. It returns the record that the verdict is about.
func (o *Operator) try(ctx context.Context, r *operation.Record) (*operation.Record, port.Result, error) {
	dryRun := func() (port.Result, error) {
		return kind.CallOne(ctx, o.env, r.Handle(), port.Call{Verb: port.VerbPlan, Version: port.VersionEither, Revision: r.Revision()})
	}
	checked, err := dryRun()
	f := r.Failure()
	step, _ := r.Step(f.Step)
	byRule := f.Family == failure.FamilyBusiness || f.Code == failure.CodeSourceInsufficient
	if err != nil || checked.Problem != nil || checked.Plan == nil || !byRule || step.IsEffect() || r.Correction().After == "" ||
		slices.Index(checked.Plan.Run, f.Step) != 0 {
		return r, checked, err
	}
	// With no version named, nothing is rehearsed while there is a choice of versions to make.
	rehearsed, err := kind.CallOne(ctx, o.env, r.Handle(), port.Call{Verb: port.VerbRehearse, Revision: r.Revision(), Actor: o.name, Steps: []string{f.Step}})
	if err != nil {
		return r, rehearsed, err
	}
	current, err := o.records.Load(ctx, r.Handle())
	if err != nil {
		return r, rehearsed, err
	}
	r = current
	if p := rehearsed.Problem; p != nil && rehearsed.Version != "" && p.Family != failure.FamilyTemporary && rehearsed.Revision == r.Revision() {
		return r, rehearsed, nil
	}
	checked, err = dryRun()
	return r, checked, err
}

// doubts says what a dry run that raised no problem leaves open about a correction.
func doubts(c operation.Correction, plan *port.Plan) advice.Text {
	switch {
	case plan == nil:
	case plan.Unread != "":
		return advice.Words("the handler's input has no field " + plan.Unread + ", so the handler will not see it; is it misspelt?")
	case c.Step == "" || slices.Contains(plan.Reused, c.Step):
	case slices.Contains(plan.Run, c.Step):
		return advice.Words("the input of step " + c.Step + " has changed, so a replay runs it again and drops the corrected output")
	default:
		return advice.Words("the dry run did not come to step " + c.Step + ", so its output is checked only in the replay")
	}
	return nil
}

// staleAnswers warns of signals that were given before the content changed, and that a replay takes as they are.
func staleAnswers(r *operation.Record, plan *port.Plan) (warning advice.Text) {
	c := r.Correction()
	if plan == nil || c.After == "" && len(c.Rerun) == 0 {
		return nil
	}
	for _, name := range slices.Concat(plan.Reused, plan.IfUnchanged) {
		if step, _ := r.Step(name); step.Wait.Kind == operation.WaitSignal && name != c.Step {
			warning = advice.Join(warning, advice.AnswerStands(advice.Scope{Workflow: r.Workflow(), ID: r.ID()}, name))
		}
	}
	return warning
}
