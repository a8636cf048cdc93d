package operation

import (
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/shared/failure"
)

// Dossier is what operators read of an operation. It holds references and redacted summaries, and no
// content but its labels. Its JSON is both what the Dossiers table stores and what commands print.
type Dossier struct {
	OperationID        string         `json:"operation_id"`
	WorkflowName       string         `json:"workflow_name"`
	WorkflowVersion    string         `json:"workflow_version"`
	InputReference     string         `json:"input_reference"`
	EffectReference    string         `json:"effect_reference"`
	FailureFamily      failure.Family `json:"failure_family"`
	FailureCode        string         `json:"failure_code"`
	AttemptCount       int            `json:"attempt_count"`
	FirstFailedAt      time.Time      `json:"first_failed_at"`
	LastFailedAt       time.Time      `json:"last_failed_at"`
	CurrentState       State          `json:"current_state"`
	NextOwnerAndAction string         `json:"next_owner_and_action"`

	Format   int   `json:"format"`
	Revision int64 `json:"revision"`
	// IdempotencyKey is the key of the operation's record in the Idempotency table.
	IdempotencyKey Handle    `json:"idempotency_key"`
	Owner          string    `json:"owner"`
	NeedsPerson    bool      `json:"needs_person"`
	StateSince     time.Time `json:"state_since"`
	StateReason    string    `json:"state_reason,omitempty"`
	// WorkflowGone is set when an open dossier is read whose workflow is no longer deployed. It is not stored.
	WorkflowGone bool `json:"workflow_gone,omitempty"`

	Cause         string   `json:"cause"`
	FailedStep    string   `json:"failed_step,omitempty"`
	ErrorSummary  string   `json:"error_summary,omitempty"`
	HTTPStatus    int      `json:"http_status,omitempty"`
	ProviderCode  string   `json:"provider_code,omitempty"`
	MissingFields []string `json:"missing_fields,omitempty"`
	// OutputsAtIssue names the steps whose saved output may be wrong. With a FailedStep, it names the one that is.
	OutputsAtIssue []string `json:"outputs_at_issue,omitempty"`
	// RepeatedRequests counts those that were sent again, for the target to deduplicate.
	RepeatedRequests int `json:"repeated_requests,omitempty"`
	// DifferingFields are those at issue in a review.
	DifferingFields []string `json:"differing_fields,omitempty"`

	// Steps holds the latest steps, and Effects the latest effects that stand or may stand.
	Steps          []StepSummary `json:"steps,omitempty"`
	StepCount      int           `json:"step_count,omitempty"`
	Effects        []StepSummary `json:"effects,omitempty"`
	UnknownEffects int           `json:"unknown_effects,omitempty"`

	// ReplayVersion is set when a replay moved the operation off WorkflowVersion.
	ReplayVersion string  `json:"replay_version,omitempty"`
	Build         string  `json:"build,omitempty"`
	Model         string  `json:"model,omitempty"`
	SchemaVersion string  `json:"schema_version,omitempty"`
	InputTokens   int64   `json:"input_tokens,omitempty"`
	OutputTokens  int64   `json:"output_tokens,omitempty"`
	Cost          float64 `json:"cost,omitempty"`
	// Cap is the workflow's, or what an operator has raised that to.
	Cap config.Cap `json:"cap,omitzero"`

	NextAttemptAt    time.Time `json:"next_attempt_at,omitzero"`
	LeasedUntil      time.Time `json:"leased_until,omitzero"`
	BusinessDeadline time.Time `json:"business_deadline,omitzero"`
	Group            string    `json:"group,omitempty"`
	Sensitive        bool      `json:"sensitive,omitempty"`
	Erased           bool      `json:"erased,omitempty"`
	ConflictsWith    string    `json:"conflicts_with,omitempty"`
	// Envelope is the shape of an adopted dead letter, and Origin the function or
	// queue that it was meant for.
	Envelope string `json:"envelope,omitempty"`
	Origin   string `json:"origin,omitempty"`

	// Labels holds the values of the workflow's labels for the input that would run.
	Labels map[string]string `json:"labels,omitempty"`

	// WaitingAt names the wait that the operation has reached since its failure. Item names its code, if it is an item.
	WaitingAt string `json:"waiting_at,omitempty"`
	Item      string `json:"item,omitempty"`
	// Signals holds the latest that the operation has taken.
	Signals []Signalled `json:"signals,omitempty"`
	// MessageID and SentAt are those of an adopted dead letter. LastMessageID is set if a later one came.
	MessageID     string    `json:"message_id,omitempty"`
	SentAt        time.Time `json:"sent_at,omitzero"`
	LastMessageID string    `json:"last_message_id,omitempty"`
	// CorrectedID is the id that the corrected input gives the operation, if that is another.
	CorrectedID            string          `json:"corrected_id,omitempty"`
	OriginalInputReference string          `json:"original_input_reference,omitempty"`
	Correction             *Correction     `json:"correction,omitempty"`
	ReplayApproval         *Approval       `json:"replay_approval,omitempty"`
	Reconciliation         *Reconciliation `json:"reconciliation,omitempty"`
	RunID                  string          `json:"run_id,omitempty"`

	Outcome       Outcome   `json:"outcome,omitempty"`
	ClosedAt      time.Time `json:"closed_at,omitzero"`
	Evidence      string    `json:"evidence,omitempty"`
	AbandonReason string    `json:"abandon_reason,omitempty"`
	AbandonedBy   string    `json:"abandoned_by,omitempty"`
	SupersededBy  string    `json:"superseded_by,omitempty"`
}

// StepSummary is a step without its content.
type StepSummary struct {
	Name string `json:"name"`
	// Status is done, failed, rerun, unknown, absent, review, undoing or undone.
	Status string `json:"status"`
	// Key is an effect's idempotency key.
	Key      string `json:"key,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	// Via names the alternative that answered, if the step has any.
	Via string `json:"via,omitempty"`
}

const maxDossierSteps = 50

func latest[T any](all []T) []T { return all[max(0, len(all)-maxDossierSteps):] }

// Dossier describes a record that has one. The workflow is nil if it is no longer deployed, and uri
// turns a blob's key into the reference that operators see.
func (r *Record) Dossier(w *config.Workflow, uri func(key string) string) *Dossier {
	c, f := r.data.Recovery, r.data.Recovery.Failure
	d := &Dossier{
		OperationID: r.data.ID, WorkflowName: r.data.Workflow, WorkflowVersion: "unknown",
		InputReference: uri(c.Input), EffectReference: "none",
		FailureFamily: f.Family, FailureCode: f.Code, AttemptCount: r.data.Attempts,
		FirstFailedAt: c.FirstFailedAt, LastFailedAt: c.LastFailedAt, CurrentState: c.State,

		Format: Format, Revision: r.data.Revision, IdempotencyKey: r.Handle(), Owner: c.Owner,
		NeedsPerson: r.NeedsPerson(), StateSince: c.MovedAt, StateReason: c.Reason,
		Cause: f.Cause, FailedStep: f.Step, ErrorSummary: f.Summary, HTTPStatus: f.Status,
		ProviderCode: f.ProviderCode, MissingFields: f.Missing, DifferingFields: f.Differing, OutputsAtIssue: f.Outputs,
		Build: r.data.Build, Model: r.data.Usage.Model, SchemaVersion: r.data.Usage.Schema,
		InputTokens: r.data.Usage.InputTokens, OutputTokens: r.data.Usage.OutputTokens, Cost: r.data.Usage.Cost,
		NextAttemptAt: c.NextAttempt, BusinessDeadline: r.data.Deadline.Time(), Group: r.data.Group,
		Sensitive: c.Sensitive, Erased: c.Erased, ConflictsWith: c.ConflictsWith, Labels: r.Labels(),
		CorrectedID: c.Identity.Alias, Correction: c.Correction, ReplayApproval: c.Approval, Reconciliation: c.Reconciliation,
	}
	switch {
	case c.OriginalVersion != "" && c.OriginalVersion != r.data.Version:
		d.WorkflowVersion, d.ReplayVersion = c.OriginalVersion, r.data.Version
	case r.data.Version != "":
		d.WorkflowVersion = r.data.Version
	}
	if c.Input != c.Received {
		d.OriginalInputReference = uri(c.Received)
	}
	d.WaitingAt, d.Item, d.Signals = valueOf(r.data.Wait).Name, valueOf(r.data.Item).Name, r.Signals()
	if r.data.Lease != nil {
		d.LeasedUntil = r.data.Lease.Until.Time()
	}
	if c.Adopted != nil {
		d.Envelope, d.Origin, d.SentAt = c.Adopted.Shape, c.Adopted.Origin, c.Adopted.FirstSentAt
		d.MessageID, d.LastMessageID = c.Adopted.messages()
	}
	if c.Replay != nil {
		d.RunID = c.Replay.Run
	}
	if x := r.data.Closure; x != nil {
		d.Outcome, d.ClosedAt, d.Evidence = x.Outcome, x.At.Time(), x.Evidence
		d.AbandonReason, d.AbandonedBy, d.SupersededBy = x.Reason, x.AbandonedBy, x.SupersededBy
	}
	d.Cap, d.RepeatedRequests = r.Cap(w), c.Repeated
	d.addSteps(r)
	d.NextOwnerAndAction = r.nextOwnerAndAction(d, w)
	return d
}

func (d *Dossier) addSteps(r *Record) {
	failedKey, failedListed := "", false
	for _, step := range r.Steps() {
		summary := StepSummary{Name: step.Name, Status: string(step.Status), Evidence: step.Effect.Evidence, Via: step.Via}
		if step.InReview() {
			summary.Status = "review"
		}
		if step.IsEffect() {
			summary.Key = r.EffectKey(step)
			d.EffectReference = summary.Key
		}
		if step.Name == d.FailedStep {
			failedKey, failedListed = summary.Key, true
		}
		if step.Unsettled() {
			d.UnknownEffects++
		}
		if step.Stands() || step.Unsettled() {
			d.Effects = append(d.Effects, summary)
		}
		d.Steps = append(d.Steps, summary)
	}
	if failedKey != "" {
		d.EffectReference = failedKey
	}
	if d.FailedStep != "" && !failedListed {
		d.Steps = append(d.Steps, StepSummary{Name: d.FailedStep, Status: "failed"})
	}
	d.StepCount, d.Steps, d.Effects = len(d.Steps), latest(d.Steps), latest(d.Effects)
}
