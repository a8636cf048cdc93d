package operation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/shared/failure"
)

// An operation moves to another workflow as a new record, its successor, with the same id, steps and idempotency keys.

// CodeWorkflowGone is an operation that had not failed when its workflow was renamed or removed.
const CodeWorkflowGone = "workflow_gone"

// WorkflowGone is the failure of such an operation.
func WorkflowGone(workflow string) Failure {
	return Explain(workflow, "", failure.FamilyPermanent, CodeWorkflowGone, "its workflow was renamed or removed before it had finished")
}

// MarkGone makes an open dossier say that its workflow is no longer deployed, and that only a person can take it further.
func (d *Dossier) MarkGone() {
	if !d.CurrentState.Closed() {
		d.WorkflowGone, d.NeedsPerson, d.NextAttemptAt = true, true, time.Time{}
		d.NextOwnerAndAction = d.Owner + ": " + d.Advice().String()
	}
}

// WasMoved reports whether the record is the successor of one in another workflow.
func (r *Record) WasMoved() bool { return r.data.KeysOf != "" }

// keySource is the handle that the operation's idempotency keys are made from.
func (r *Record) keySource() Handle { return cmp.Or(r.data.KeysOf, r.Handle()) }

func (s *Step) contents() []*Content {
	return []*Content{&s.Output, &s.Effect.Request, &s.Effect.Comparison, &s.Wait.Items}
}

// Blobs lists the content that a successor needs, of a record that has a dossier.
func (r *Record) Blobs() []string {
	keys := []string{r.Received(), r.Input(), r.Attributes(), r.Correction().Before, r.Correction().After}
	for _, step := range r.Steps() {
		for _, c := range step.contents() {
			keys = append(keys, c.Blob)
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// Successor returns the record that takes this one's place in another workflow. Copies holds the new key of each of
// its Blobs. The successor waits for its owner, so nothing runs before a redrive has rehearsed it there.
func (r *Record) Successor(to *config.Workflow, copies map[string]string, act Act) *Record {
	was, from := r.data, r.data.Recovery
	next := NewRecord(to.Name, was.ID, was.Fingerprint)
	d := &next.data
	d.Version, d.Build, d.Attempts, d.Group, d.Deadline, d.Usage = was.Version, was.Build, was.Attempts, was.Group, was.Deadline, was.Usage
	d.KeysOf, d.HasBlobs, d.Waited, d.Signals = r.keySource(), true, was.Waited, slices.Clone(was.Signals)
	// A reader of format 1 would send its effects under new keys.
	next.requireFormat(2)
	if to.KeepsOrder() {
		d.Ticket = was.Ticket
	}
	for _, step := range r.Steps() {
		for _, c := range step.contents() {
			c.Blob = copies[c.Blob]
		}
		if step.Unsettled() {
			// Nothing shows that the new workflow has the same target, unless the effect recorded where it went.
			step.Effect.HasLookup, step.Effect.ResendUntil = step.Effect.HasLookup && step.Effect.Address != "", 0
		}
		d.Recent = append(d.Recent, step)
	}
	c := &recovery{
		Owner: cmp.Or(from.Owner, to.Owner), Received: copies[from.Received], Input: copies[from.Input], Attributes: copies[from.Attributes],
		Sensitive: from.Sensitive || to.Sensitive, Labels: maps.Clone(from.Labels), ConflictsWith: from.ConflictsWith, Identity: from.Identity,
		FirstFailedAt: from.FirstFailedAt, Unusable: slices.Clone(from.Unusable), Cap: from.Cap, Suspect: from.Suspect || r.Crashed(act.At),
		Corrections: from.Corrections, Correctors: r.Correctors(), Reconciliation: from.Reconciliation,
		Undoing: from.Undoing, Duplicated: from.Duplicated, OriginalVersion: from.OriginalVersion,
		// Another handler runs it now, and may have other names for the effects that stand.
		Changed: true,
	}
	if d.Recovery = c; from.Correction != nil {
		c.Correction = new(*from.Correction)
		c.Correction.Before, c.Correction.After = copies[c.Correction.Before], copies[c.Correction.After]
	}
	next.capture(r.failureIn(to), act)
	c.LastFailedAt = from.LastFailedAt
	switch reason := "moved from workflow " + was.Workflow; {
	case next.HasUnsettled():
		next.Move(NeedsReconciliation, act, reason)
	case from.State == Corrected || from.State == ReplayReady:
		next.Move(Quarantined, act, reason)
		next.Move(Corrected, act, "it was "+string(from.State)+" before it was moved")
	default:
		next.Move(Quarantined, act, reason)
	}
	return next
}

// failureIn is the operation's failure as another workflow counts it.
func (r *Record) failureIn(to *config.Workflow) Failure {
	f := r.Failure()
	if c := r.data.Recovery; (r.data.Wait != nil || c.Waiting != "" || f.Code == CodeGroupMoved) && !r.HasUnsettled() {
		return WorkflowGone(to.Name)
	}
	// A sensitive workflow keeps no summary, and then only the cause tells its failures apart.
	if f.Cause = failure.Cause(to.Name, f.Step, f.Code, f.Summary); f.Summary == "" {
		f.Cause = Digest(to.Name, r.Failure().Cause)[:len(f.Cause)]
	}
	if to.Sensitive {
		f.Summary = ""
	}
	return f
}

// CloseAsMoved ends an operation whose successor is in the given workflow.
func (r *Record) CloseAsMoved(to string, act Act) {
	r.Close(Closure{Outcome: OutcomeSuperseded, Reason: "moved to workflow " + to, MovedTo: to}, act)
}
