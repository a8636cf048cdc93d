package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/intake"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/shared/failure"
)

const (
	// effectName is the whole of the consumer's work, which is one effect as far as Reprise can see.
	effectName = "consume"
	version    = "adopted"
	maxSeen    = 10
)

// letter is a dead letter as it lay in the queue.
type letter struct {
	Format     int                            `json:"format"`
	Body       string                         `json:"body"`
	Attributes map[string]operation.Attribute `json:"attributes,omitempty"`
}

// Receive takes one message of an adopted queue: a new dead letter, one that came back from a
// replay, or a consumer's report. After it returns nil, the message may be deleted.
func Receive(ctx context.Context, env *operation.Env, w *config.Workflow, m operation.Message) error {
	if _, isReport := m.Attributes[ReportAttribute]; isReport {
		// A report that cannot be read gets a dossier like any dead letter, so that someone sees it.
		if err := Report(ctx, env, w, []byte(m.Body)); !errors.Is(err, ErrBadReport) {
			return err
		}
	}
	e := ReadEnvelope(m)
	t := traceOf(env, w, e.Payload)
	reported, _, err := t.cause(ctx)
	if err != nil {
		return err
	}
	f := causeOf(env.Config, w, e, reported)
	if _, isReport := m.Attributes[ReportAttribute]; isReport {
		e.Shape = shapeBadReport
		f = operation.Explain(w.Name, "", failure.FamilyPermanent, operation.CodeNotReplayable, whyNotReplayable(w.Adopt, e.Shape, "", nil))
	}
	arrival := intake.Of(w, e.operationID(w), m.Group, e.Payload)
	r, err := recordFor(ctx, env, w, t, &arrival, m)
	if err != nil {
		return err
	}
	r, err = env.Records().Apply(ctx, r, func(r *operation.Record) error {
		switch {
		case r.Case == nil:
			if err := open(ctx, env, w, r, &arrival, e, m); err != nil {
				return err
			}
			if arrival.Problem != nil {
				f = *arrival.Problem
			}
		case hasSeen(r, m), r.Closed() && !mayComeBack(r):
			return operation.ErrUnchanged
		case !mayComeBack(r):
			noteCopy(w, r, m, f, env.Act(operation.ByClassifier))
			return nil
		}
		see(r, m)
		fail(w, r, f, env.Act(operation.ByClassifier))
		return nil
	})
	if err == nil {
		env.Log().Info("classified", "workflow", w.Name, "operation_id", r.ID, "code", f.Code, "state", r.State())
	}
	return err
}

// recordFor finds the operation that a message belongs to, or admits a new one.
func recordFor(ctx context.Context, env *operation.Env, w *config.Workflow, t trace, arrival *intake.Arrival, m operation.Message) (*operation.Record, error) {
	seenIt := func(r *operation.Record) bool { return hasSeen(r, m) }
	if r, err := t.find(ctx, seenIt); r != nil || err != nil {
		return r, err
	}
	own, err := env.Records().Load(ctx, operation.HandleOf(w.Name, arrival.ID))
	if err != nil && !errors.Is(err, operation.ErrNotFound) {
		return nil, err
	}
	adopted := own != nil && own.Case != nil && own.Case.Adopted != nil
	if adopted && hasSeen(own, m) {
		return own, nil
	}
	if r, err := t.find(ctx, mayComeBack); r != nil || err != nil {
		return r, err
	}
	if adopted && own.Case.Adopted.Released {
		// It was given back, and is being adopted again. Its first dossier is closed for good.
		arrival.ID = own.ID + "~" + operation.Digest(m.ID)[:12]
	}
	return arrival.Admit(ctx, env, w)
}

func open(ctx context.Context, env *operation.Env, w *config.Workflow, r *operation.Record, arrival *intake.Arrival, e Envelope, m operation.Message) error {
	whole, _ := json.Marshal(letter{Format: operation.Format, Body: m.Body, Attributes: m.Attributes})
	key, err := env.Records().PutBlob(ctx, r.Handle(), whole)
	if err == nil {
		err = arrival.Secure(ctx, env, w, r)
	}
	if err != nil {
		return err
	}
	r.Version, r.Attempts = version, 1
	r.Case.Adopted = &operation.Adopted{Shape: e.Shape, Origin: operation.Clip(e.Origin, 256), Letter: key}
	r.Case.Adopted.Named = r.ID == e.operationID(w) && r.ID != e.ID
	return nil
}

func hasSeen(r *operation.Record, m operation.Message) bool {
	return r.Case.Adopted != nil && slices.Contains(r.Case.Adopted.Seen, m.ID)
}

func see(r *operation.Record, m operation.Message) {
	if a := r.Case.Adopted; a != nil {
		a.Seen = append(a.Seen[max(0, len(a.Seen)-maxSeen+1):], m.ID)
	}
}

// noteCopy records a further dead letter of an operation that is already parked. If nobody knows
// what the consumer did with that copy, nobody knows any more whether the work was done.
func noteCopy(w *config.Workflow, r *operation.Record, m operation.Message, f operation.Failure, act operation.Act) {
	see(r, m)
	r.Note(act, "another copy was dead-lettered, with "+f.String())
	if f.Family == failure.FamilyUnknown && r.State() != operation.NeedsReconciliation {
		r.Quarantine(f, act)
		r.SetStep(effect(w, operation.EffectUnknown, act.At))
		r.AwaitReconciliation(w, act)
	}
}

// causeOf prefers what the consumer reported to what the envelope says, unless that is unknown.
func causeOf(c *config.Config, w *config.Workflow, e Envelope, reported *operation.Failure) operation.Failure {
	f := operation.Explain(w.Name, effectName, failure.FamilyUnknown, operation.CodeNoCause,
		"the dead letter does not say why it failed, or how far its consumer got")
	if w.Adopt.Idempotent {
		f.Family = failure.FamilyPermanent
	}
	if e.Cause != nil {
		f = classify(c, w, *e.Cause, e.NeverRan, e.Payload.Body)
	}
	// An error that no rule knows is the same one that the consumer has described better.
	if reported != nil && (e.Cause == nil || f.Family != failure.FamilyUnknown || f.Code == failure.CodeUnclassified) {
		f = *reported
	}
	if why := whyNotReplayable(w.Adopt, e.Shape, e.Origin, e.Payload.Body); e.NoPayload {
		f = operation.Explain(w.Name, "", failure.FamilyPermanent, operation.CodeNotReplayable, why)
	}
	return f
}

func classify(c *config.Config, w *config.Workflow, o failure.Observation, neverRan bool, payload []byte) operation.Failure {
	effect := !w.Adopt.Idempotent && !neverRan
	classified := failure.Classifier{Effect: effect, Rules: c.RulesFor(w)}.Observe(o)
	if classified == nil {
		classified = failure.Classifier{Effect: effect}.Error(errors.New("the consumer reported a failure and no error"))
	}
	return operation.Describe(w, effectName, classified, payload)
}
