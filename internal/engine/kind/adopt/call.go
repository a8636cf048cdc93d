package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/failure"
)

const parallel = 16

// Call answers what a worker would be asked, as far as that can be done without the consumer's code. If
// the lookup needs credentials, it passes the call on to the sweeper, which has them.
func (k Kind) Call(ctx context.Context, call port.Call) (*port.Reply, error) {
	if (call.Verb == port.VerbReconcile || call.Verb == port.VerbTryLookup) && k.workflow.Adopt.LookupIsPrivate() {
		return k.env.CallWorker(ctx, k.workflow.Name, call)
	}
	return k.serve(ctx, call)
}

// Serve answers a call that Call has passed on.
func Serve(ctx context.Context, env *store.Env, request []byte) ([]byte, error) {
	var call port.Call
	if err := operation.Decode("the call", request, &call); err != nil {
		return nil, err
	}
	w := env.Config.Workflows[call.Workflow]
	if w == nil || !w.Parts().SweeperAnswers || len(call.Handles) > port.MaxCall ||
		slices.ContainsFunc(call.Handles, func(h operation.Handle) bool { return h.Workflow() != w.Name }) {
		return nil, errors.New("the call is not about an adopted workflow whose lookup is asked here")
	}
	reply, err := New(env, w).serve(ctx, call)
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

func (k Kind) serve(ctx context.Context, call port.Call) (*port.Reply, error) {
	if call.Verb == port.VerbTryLookup && k.workflow.Adopt.Lookup != nil {
		return &port.Reply{Format: operation.Format, Access: k.tryLookup(ctx)}, nil
	}
	records, err := k.env.Records().LoadMany(ctx, call.Handles)
	if err != nil {
		return nil, err
	}
	reply := &port.Reply{Format: operation.Format, Results: make([]port.Result, len(records))}
	k.env.Each(len(records), parallel, func(i int) {
		var err error
		if reply.Results[i], err = k.answer(ctx, call, records[i]); err != nil {
			reply.Results[i].Refused = err.Error()
		}
	})
	return reply, nil
}

func (k Kind) answer(ctx context.Context, call port.Call, r *operation.Record) (port.Result, error) {
	switch {
	case r == nil || !r.HasDossier() || r.Closed():
		return port.Result{Refused: "it has no open dossier"}, nil
	case call.Revision != 0 && call.Revision != r.Revision():
		return port.Result{Refused: "it has changed: look at it again"}, nil
	case call.Verb == port.VerbAbilities && k.workflow.Adopt.Lookup == nil:
		return port.Result{Abilities: port.Abilities{NoAsk: "the workflow has no lookup", NoUndo: []string{effectName}}}, nil
	case call.Verb == port.VerbAbilities:
		return port.Result{Abilities: port.Abilities{NoUndo: []string{effectName}}}, nil
	case call.Verb == port.VerbUndo:
		return port.Result{Refused: "Reprise cannot undo the work of an adopted consumer"}, nil
	case call.Verb == port.VerbReconcile:
		if why := k.reconcile(ctx, r, k.env.Act(call.Actor)); why != nil {
			return port.Result{Refused: why.Reason}, nil
		}
		return port.Result{}, k.env.Records().Save(ctx, r)
	}
	result := port.Result{Revision: r.Revision()}
	payload, err := k.env.Records().GetPayload(ctx, r)
	if errors.Is(err, operation.ErrContentMissing) {
		result.Problem = new(operation.ContentMissing(k.workflow.Name))
		return result, nil
	} else if err != nil {
		return result, err
	}
	if k.presumedWrongly(r) {
		result.Refused = "its consumer is no longer declared idempotent, and the next sweep makes its effect unknown"
		return result, nil
	}
	why := "it did not come from the adopted queue"
	if a := r.Adopted(); r.IsAdopted() {
		why = whyNotReplayable(k.workflow.Adopt, a.Shape, a.Origin, payload.Body)
	}
	if why != "" {
		result.Problem = new(operation.Explain(k.workflow.Name, "", failure.FamilyPermanent, operation.CodeNotReplayable, why))
		return result, nil
	}
	result.Version, result.Plan = version, &port.Plan{Effects: []string{effectName}}
	if call.Verb != port.VerbCheck && len(call.Handles) == 1 {
		result.Waits = k.Waits(ctx, k.logsShowFailures(r))
	}
	return result, nil
}
