package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/match"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/shared/failure"
)

// refusal is why a lookup, an undo or a rehearsal got no further. It holds no content.
type refusal struct {
	operation.NoAnswer
	outage *outage
}

func (r *refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error {
	return &refusal{NoAnswer: operation.NoAnswer{Reason: fmt.Sprintf(format, args...)}}
}

// reconcile finds out what became of each unsettled effect, from the stored requests and without
// running the handler. It returns why one is still unknown, if one is.
func (in *invocation) reconcile(r *operation.Record, by string) (unresolved string, err error) {
	settlement := r.BeginSettling(in.workflow, operation.FromLookup, in.env.Act(by))
	onSchedule := by == operation.ByWorker
	refused := &refusal{NoAnswer: operation.NoAnswer{Reason: "the worker stopped while it was asking"}}
	if !onSchedule || r.Lookups() < in.workflow.Lookups {
		if onSchedule {
			r.CountLookup()
		}
		r.LeaseOutOfBand(in.leaseEnd())
		if err := in.records.Save(in.ctx, r); err != nil {
			return "", err
		}
		if refused, err = in.askAboutAll(r, settlement, by); err != nil {
			return "", err
		}
	}
	r.EndLease()

	act := in.env.Act(by)
	switch {
	case refused == nil:
		settlement.End(act)
	case settlement.Automatic():
		in.askLater(r, refused, onSchedule, act)
	default:
		r.Unanswered(refused.NoAnswer)
	}
	if err := in.records.Save(in.ctx, r); err != nil {
		return "", err
	}
	if r.Closed() {
		in.reportCompleted(r)
	}
	in.records.FollowUp(in.ctx, r, by)
	if refused != nil {
		return refused.Reason, nil
	}
	return "", nil
}

func (in *invocation) askAboutAll(r *operation.Record, settlement *operation.Settlement, by string) (refused *refusal, err error) {
	for _, step := range r.StepsWhere(operation.Step.Unsettled) {
		err := in.ask(r, settlement, step, by)
		if why, ok := errors.AsType[*refusal](err); ok {
			refused = why
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

// askLater schedules the next lookup. One that an outage prevented is not counted.
func (in *invocation) askLater(r *operation.Record, refused *refusal, counted bool, act operation.Act) {
	if refused.outage != nil {
		if since, mayHold := in.heldSince(r, refused.outage); mayHold {
			r.HoldLookup(since, refused.outage.retryAt(r), refused.NoAnswer, counted, act)
			return
		}
	}
	if r.AskAgain(in.workflow, refused.NoAnswer, act) {
		r.Note(act, refused.Reason)
	}
}

// checkAsk refuses an effect that cannot be asked about now.
func (in *invocation) checkAsk(e *Effect, r *operation.Record, step operation.Step) error {
	switch now := in.env.Now(); {
	case e == nil || e.Lookup == nil && e.DedupWindow == 0:
		return refusef("no deployed version can look up effect %s", step.Name)
	case r.WasMoved() && !step.Effect.HasLookup && step.Effect.ResendUntil == 0:
		return refusef("effect %s was sent by another workflow, whose target may not be this one's", step.Name)
	case e.Lookup != nil && now.Before(step.Effect.Settled.Time()):
		return refusef("effect %s may still land until %s", step.Name, step.Effect.Settled.Time().Format(time.RFC3339))
	case e.Lookup == nil && !r.MayResend(step, now):
		return refusef("the target would no longer deduplicate effect %s", step.Name)
	}
	return in.checkAddress(e, r, step)
}

// ask finds out about one effect: by its lookup or, if it has none, by a resend that the target deduplicates.
func (in *invocation) ask(r *operation.Record, settlement *operation.Settlement, step operation.Step, by string) error {
	e := in.effectFor(r, step)
	if err := in.checkAsk(e, r, step); err != nil {
		return err
	}
	request, err := in.records.Read(in.ctx, step.Effect.Request)
	if errors.Is(err, operation.ErrContentMissing) {
		return refusef("the request of effect %s: %v", step.Name, operation.ErrContentMissing)
	} else if err != nil {
		return err
	}
	down, probe := in.breakers.admit(in.ctx, e.Dependency)
	if down != nil {
		return &refusal{operation.NoAnswer{Reason: "dependency " + e.Dependency + " is down"}, down}
	}

	var found targetReply
	if e.Lookup != nil {
		found, err = in.lookUp(e, r, step, request)
	} else {
		deadline := in.callDeadline(e.Timeout)
		step = r.Repeat(step, deadline.Add(e.Settle))
		if err := in.records.Checkpoint(in.ctx, r); err != nil {
			return err
		}
		if !r.MayResend(step, in.env.Now()) {
			return refusef("the target would no longer deduplicate effect %s", step.Name)
		}
		found.finding = operation.Matching
		found.output, err = in.do(in.outOfBand(r), e, r, step, request, deadline)
	}
	if err != nil {
		// Even a clear refusal says nothing of the earlier request, so the effect stays unknown.
		classified := in.classifyCall(err, false)
		return &refusal{
			NoAnswer: operation.NoAnswerFrom(in.describeOutOfBand(r, step.Name, classified, request)),
			outage:   in.breakers.report(in.ctx, e.Dependency, classified),
		}
	}
	if probe {
		// A successful lookup is reported only if it was the probe. Otherwise
		// lookups that work would keep resetting the breaker of an effect that
		// fails.
		in.breakers.report(in.ctx, e.Dependency, nil)
	}
	answer, err := in.answerFrom(r, e, request, found)
	if err == nil {
		settlement.Answer(step, answer, in.env.Act(by))
	}
	return err
}

type targetReply struct {
	output  []byte
	finding operation.Finding
}

func (in *invocation) lookUp(e *Effect, r *operation.Record, step operation.Step, request []byte) (targetReply, error) {
	key := r.EffectKey(step)
	ask := traced(in.Executor, "lookup", step.Name, func(ctx context.Context) (a targetReply, err error) {
		a.output, a.finding, err = e.Lookup(ctx, key, request)
		return a, err
	})
	return within(in.outOfBand(r), in.Executor, in.callDeadline(cmp.Or(e.SlowTimeout, e.Timeout)), ask)
}

// answerFrom stores what the target gave, and takes its evidence from it.
func (in *invocation) answerFrom(r *operation.Record, e *Effect, request []byte, found targetReply) (answer operation.Answer, err error) {
	if answer.Finding = found.finding; found.finding == operation.Absent {
		return answer, nil
	}
	if answer.Output, err = in.records.Keep(in.ctx, r.Handle(), found.output); err != nil {
		return answer, err
	}
	answer.Evidence = in.evidence(e, found.output)
	if found.finding == operation.Duplicated {
		in.env.MeasureWork(r, "DuplicatesFound", 1)
	}
	if found.finding != operation.Matching {
		sides := sidesOf(e, request, found.output)
		answer.Differing = sides.Differing
		answer.Comparison, err = in.records.KeepSides(in.ctx, r.Handle(), sides)
	}
	return answer, err
}

func sidesOf(e *Effect, request, output []byte) operation.Sides {
	if e.Sides != nil {
		return e.Sides(request, output)
	}
	differing := match.Rules{Shared: true}.Differences(match.Decode(request), match.Decode(output))
	return operation.Sides{Differing: slices.DeleteFunc(differing, func(name string) bool { return name == match.Whole }), Sent: request, Found: output}
}

// describeOutOfBand redacts an error of a lookup or an undo.
func (in *invocation) describeOutOfBand(r *operation.Record, step string, e *failure.Error, content ...[]byte) operation.Failure {
	payload, err := in.records.GetPayload(in.ctx, r)
	f := operation.Describe(in.workflow, step, e, append(append(content, payload.Body), intake.ValuesOf(payload.Attributes)...)...)
	if err != nil {
		f.Summary = ""
	}
	return f
}
