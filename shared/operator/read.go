package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/shared/failure"
)

// State is where a dossier stands.
type State string

// The states. The last two are closed.
const (
	FailedCaptured      State = "failed_captured"
	RetryWait           State = "retry_wait"
	NeedsReconciliation State = "needs_reconciliation"
	Quarantined         State = "quarantined"
	Corrected           State = "corrected"
	ReplayReady         State = "replay_ready"
	Completed           State = "completed"
	Abandoned           State = "abandoned"
)

// Dossier is a failed operation as it was when it was read. It may be stored as JSON, and acted on later.
type Dossier struct {
	Workflow string `json:"workflow_name"`
	ID       string `json:"operation_id"`
	// Mark stands for what was read. An action needs it, and refuses a dossier that has another by now.
	Mark string `json:"mark"`

	State       State  `json:"current_state"`
	Owner       string `json:"owner"`
	NeedsPerson bool   `json:"needs_person"`
	// Next says in words who acts next, and how.
	Next string `json:"next_owner_and_action"`

	// These describe the latest failure. Dossiers that failed alike have the same Cause.
	Family  failure.Family `json:"failure_family"`
	Code    string         `json:"failure_code"`
	Cause   string         `json:"cause"`
	Step    string         `json:"failed_step,omitempty"`
	Summary string         `json:"error_summary,omitempty"`

	Attempts       int               `json:"attempt_count"`
	UnknownEffects int               `json:"unknown_effects,omitempty"`
	FirstFailedAt  time.Time         `json:"first_failed_at"`
	LastFailedAt   time.Time         `json:"last_failed_at"`
	Labels         map[string]string `json:"labels,omitempty"`
}

func dossierOf(d *operation.Dossier) Dossier {
	return Dossier{
		Workflow: d.WorkflowName, ID: d.OperationID, Mark: d.Mark(),
		State: State(d.CurrentState), Owner: d.Owner, NeedsPerson: d.NeedsPerson, Next: d.NextOwnerAndAction,
		Family: d.FailureFamily, Code: d.FailureCode, Cause: d.Cause, Step: d.FailedStep, Summary: d.ErrorSummary,
		Attempts: d.AttemptCount, UnknownEffects: d.UnknownEffects, FirstFailedAt: d.FirstFailedAt, LastFailedAt: d.LastFailedAt, Labels: d.Labels,
	}
}

func (d Dossier) target() operator.Target {
	return operator.Target{Workflow: d.Workflow, ID: d.ID, Mark: d.Mark}
}

// selectionOf takes each dossier once.
func selectionOf(dossiers []Dossier) (*operator.Selection, error) {
	s, taken := &operator.Selection{}, map[operator.Target]bool{}
	for _, d := range dossiers {
		if d.Mark == "" {
			return nil, fmt.Errorf("dossier %q has no Mark: read it with Select or Get first", d.ID)
		}
		if t := d.target(); !taken[t] {
			s.Members, taken[t] = append(s.Members, t), true
		}
	}
	return s, nil
}

// Filter selects dossiers. Every field that is set must match, so the zero value selects all that are open.
type Filter struct {
	Workflow string
	// States defaults to the open ones.
	States                   []State
	Family                   failure.Family
	Code, Cause, Step, Owner string
	// Run is the latest redrive run that held the dossier.
	Run string
	// Since and Until bound the time of the first failure, inclusively.
	Since, Until time.Time
	Labels       map[string]string
	// Where is a jq expression over the input. Each history records the reading. A dossier does not match if its input
	// cannot be read, or the expression fails on it.
	Where string
	// Limit, if set, takes only the oldest so many.
	Limit int
}

// Select returns the dossiers that match, oldest first.
func (c *Client) Select(ctx context.Context, f Filter) ([]Dossier, error) {
	q := operator.Query{Where: f.Where, Filter: operation.Filter{
		Workflow: f.Workflow, Family: f.Family, Code: f.Code, Cause: f.Cause, Step: f.Step, Owner: f.Owner, Run: f.Run,
		Since: f.Since, Until: f.Until, Labels: f.Labels, Limit: f.Limit,
	}}
	for _, state := range f.States {
		q.Filter.States = append(q.Filter.States, operation.State(state))
	}
	var found []Dossier
	if _, err := c.operator.Sift(ctx, q, func(d *operation.Dossier) error {
		found = append(found, dossierOf(d))
		return nil
	}); err != nil {
		return nil, public(err)
	}
	return found, nil
}

// Event is an entry in a dossier's history. From is empty in the first.
type Event struct {
	At     time.Time `json:"at"`
	Actor  string    `json:"actor"`
	From   State     `json:"from,omitempty"`
	To     State     `json:"to"`
	Reason string    `json:"reason"`
}

// Get returns one dossier, and its history from the start. An operation that never failed has neither: ErrNotFound.
func (c *Client) Get(ctx context.Context, workflow, id string) (Dossier, []Event, error) {
	detail, err := c.operator.Show(ctx, operator.Target{Workflow: workflow, ID: id})
	if err != nil {
		return Dossier{}, nil, public(err)
	}
	history := make([]Event, len(detail.History))
	for i, e := range detail.History {
		history[i] = Event{At: e.At, Actor: e.Actor, From: State(e.From), To: State(e.To), Reason: e.Reason}
	}
	return dossierOf(detail.Dossier), history, nil
}

// Payload returns the input that would run or, if step is set, that step's saved output. The history records the
// reading. If the dossier has changed since it was read, the error is ErrRefused.
func (c *Client) Payload(ctx context.Context, d Dossier, step string) ([]byte, error) {
	data, _, err := c.operator.Payload(ctx, d.target(), operator.Part{Step: step})
	return data, public(err)
}
