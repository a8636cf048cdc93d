package operation

import (
	"cmp"
	"fmt"

	"github.com/reprise/reprise/shared/failure"
)

// Group is what open dossiers are counted by. Its counters change in the same transaction as the
// dossiers, so a status is exact and reads no dossier.
type Group struct {
	Workflow    string         `json:"workflow_name"`
	State       State          `json:"current_state"`
	Family      failure.Family `json:"failure_family"`
	Code        string         `json:"failure_code"`
	Cause       string         `json:"cause"`
	Step        string         `json:"failed_step,omitempty"`
	Owner       string         `json:"owner"`
	NeedsPerson bool           `json:"needs_person"`
	// Unknown and InReview say what the effects of a parked operation wait for.
	Unknown  bool `json:"unknown,omitempty"`
	InReview bool `json:"in_review,omitempty"`
	// Waiting means that the operation has got past its failure, and waits.
	Waiting bool `json:"waiting,omitempty"`
}

// Awaiting reports whether the group is healthy: deliveries that wait for their outcome, or handlers that wait.
func (g Group) Awaiting() bool { return g.Waiting || g.Code == CodeAwaitingOutcome && !g.NeedsPerson }

// Compare orders groups by their fields, so that those of one size always come in the same order.
func (g Group) Compare(other Group) int {
	// Nearly all differ in their cause, so the rest is compared only if that is the same.
	if order := cmp.Or(cmp.Compare(g.Workflow, other.Workflow), cmp.Compare(g.State, other.State), cmp.Compare(g.Family, other.Family),
		cmp.Compare(g.Code, other.Code), cmp.Compare(g.Cause, other.Cause)); order != 0 {
		return order
	}
	return cmp.Compare(fmt.Sprint(g), fmt.Sprint(other))
}

// Awaiting is Group.Awaiting for one dossier.
func (d *Dossier) Awaiting() bool {
	return Group{Waiting: d.WaitingAt != "", Code: d.FailureCode, NeedsPerson: d.NeedsPerson}.Awaiting()
}

// Has reports whether the dossier is counted in the group.
func (g Group) Has(d *Dossier) bool {
	return g.Workflow == d.WorkflowName && g.Cause == d.Cause && g.State == d.CurrentState && g.Owner == d.Owner &&
		g.NeedsPerson == (d.NeedsPerson || d.CurrentState == ReplayReady) && g.Waiting == (d.WaitingAt != "") &&
		g.Unknown == (d.CurrentState == NeedsReconciliation || d.CurrentState == Quarantined && d.UnknownEffects > 0)
}

// group is zero for a record without an open dossier.
func (r *Record) group() Group {
	if r.data.Recovery == nil || r.Closed() {
		return Group{}
	}
	c := r.data.Recovery
	return Group{
		Workflow: r.data.Workflow, State: c.State, Family: c.Failure.Family, Code: c.Failure.Code,
		Cause: c.Failure.Cause, Step: c.Failure.Step, Owner: c.Owner,
		// A replay in flight is still counted with those that wait for a redrive.
		// Moving it to another group would cost two more counter writes for each
		// replay.
		NeedsPerson: r.NeedsPerson() || c.State == ReplayReady,
		Unknown:     c.State == NeedsReconciliation || c.State == Quarantined && r.HasUnsettled(),
		InReview:    c.State == Quarantined && c.Failure.Review, Waiting: r.data.Wait != nil,
	}
}
