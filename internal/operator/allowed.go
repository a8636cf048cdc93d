package operator

import (
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// Action names something that an operator does to one dossier.
type Action string

// The actions.
const (
	ActionCorrect   Action = "correct"
	ActionReconcile Action = "reconcile"
	ActionResolve   Action = "resolve"
	ActionApprove   Action = "approve"
	ActionAssign    Action = "assign"
	ActionAbandon   Action = "abandon"
)

// WhyNot returns why a dossier does not allow an action, and what to do instead. It returns nothing
// if the action is allowed.
func WhyNot(action Action, d *operation.Dossier, now time.Time) advice.Text {
	state := d.CurrentState
	switch {
	case state.Closed():
		return advice.Words("it is already " + string(state))
	case now.Before(d.LeasedUntil):
		return advice.Words("a worker is running it; try again when that has ended")
	case action == ActionAssign || action == ActionAbandon:
		return nil
	case d.WorkflowGone:
		return d.Advice()
	case state == operation.FailedCaptured:
		return advice.Words("it is still being classified; try again in a moment")
	case state == operation.RetryWait:
		return advice.Words("Reprise is still retrying it; wait for that, or abandon it")
	case state == operation.ReplayReady && !d.NeedsPerson:
		return advice.Words("a redrive has sent it; wait for its outcome")
	case action == ActionReconcile && d.UnknownEffects == 0:
		return advice.Words("it is " + string(state) + ", and none of its effects is unknown")
	case action == ActionReconcile:
		return nil
	case d.UnknownEffects > 0:
		return advice.ReconcileFirst
	case action == ActionResolve && !d.InReview():
		return advice.Words("none of its effects is in review")
	case action == ActionApprove && state == operation.Quarantined:
		return advice.CorrectFirst
	}
	return nil
}
