package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// checkParallel bounds checks and plans, which call nothing but Reprise's own stores.
const checkParallel = 50

// Call answers a port.Call.
func (x *Executor) Call(ctx context.Context, request []byte) ([]byte, error) {
	var call port.Call
	if err := operation.Decode("the call", request, &call); err != nil {
		return nil, err
	}
	if call.Format == 0 || len(call.Handles) > port.MaxCall {
		return nil, errors.New("the event is neither an SQS batch nor a call from Reprise")
	}
	for _, h := range call.Handles {
		if !h.Valid() || h.Workflow() != x.workflow.Name {
			return nil, fmt.Errorf("the call names an operation that is not of workflow %s", x.workflow.Name)
		}
	}
	in := x.invoke(ctx)
	defer in.flushSpans()
	switch call.Verb {
	case port.VerbPlan:
		in.proposed = call.Proposed
	case port.VerbRehearse:
		in.only = call.Steps
	}
	records, err := x.records.LoadMany(ctx, call.Handles)
	if err != nil {
		return nil, err
	}
	reply := port.Reply{Format: operation.Format, Results: make([]port.Result, len(records))}
	parallel := x.workflow.Parallelism()
	if call.Verb == port.VerbCheck || call.Verb == port.VerbPlan {
		parallel = checkParallel
	}
	x.env.Each(len(records), parallel, func(i int) {
		if err := in.serve(call, records[i], &reply.Results[i]); err != nil {
			reply.Results[i].Refused = err.Error()
		}
	})
	if call.Access {
		reply.Access = in.checkAccess(reply.Results)
	}
	if try := x.current().TryLookup; call.Verb == port.VerbTryLookup && try != nil {
		reply.Access = in.probe(try)
	}
	return json.Marshal(reply)
}

func (in *invocation) serve(call port.Call, r *operation.Record, result *port.Result) error {
	switch {
	case r != nil && call.Verb == port.VerbAbilities:
		result.Abilities = in.abilities(r)
		return nil
	case r == nil || !r.HasDossier():
		return refusef("it has no dossier")
	case r.Closed():
		return refusef("it is already %s", r.State())
	case r.Leased(in.env.Now()):
		return refusef("a worker holds it until %s", r.Lease().Until.Time().Format(time.RFC3339))
	case call.Revision != 0 && call.Revision != r.Revision():
		return refusef("it changed since revision %d: look at it again", call.Revision)
	}
	result.Revision = r.Revision()
	switch call.Verb {
	case port.VerbCheck, port.VerbPlan, port.VerbRehearse:
		return in.check(call, r, result)
	case port.VerbReconcile:
		if !r.HasUnsettled() || r.State() != operation.NeedsReconciliation && r.State() != operation.Quarantined {
			return refusef("it is %s, with no effect that waits for an answer", r.State())
		}
		var err error
		result.Refused, err = in.reconcile(r, call.Actor)
		return err
	case port.VerbUndo:
		if r.Crashed(in.env.Now()) {
			return refusef("its last attempt crashed and is not classified yet")
		}
		err := in.undo(r, call.Steps, call.Actor)
		result.Revision = r.Revision()
		return err
	}
	return refusef("this worker does not know the verb %q: deploy a newer build", call.Verb)
}
