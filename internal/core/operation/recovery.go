package operation

import (
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
)

// recovery is the part of a record that exists once the operation has failed or been parked. The
// Dossier is the view of it that operators read.
type recovery struct {
	State State `json:"state"`
	// Reason says why the state last changed.
	Reason  string    `json:"reason,omitempty"`
	MovedAt time.Time `json:"moved_at"`
	Owner   string    `json:"owner"`
	// Due is when the sweeper takes the operation up. It is zero while the
	// operation waits for its owner.
	Due time.Time `json:"due,omitzero"`
	// Resends counts the sweeper's messages since the operation last moved or ran.
	Resends int `json:"resends,omitempty"`
	// Repeated counts the requests that were sent again in order to find out about an unknown effect.
	Repeated int `json:"repeated,omitempty"`

	// Received is the blob of the original body, and Input that of the version that runs.
	Received   string `json:"received"`
	Input      string `json:"input"`
	Attributes string `json:"attributes,omitempty"`
	Erased     bool   `json:"erased,omitempty"`
	Sensitive  bool   `json:"sensitive,omitempty"`
	// Labels holds the only content that a dossier shows: what the settings declare.
	Labels map[string]string `json:"labels,omitempty"`
	// RelabeledAt is when they last changed after the dossier opened.
	RelabeledAt time.Time `json:"relabeled_at,omitzero"`
	// ConflictsWith is the id that this body arrived under, until an operator accepts it as new.
	ConflictsWith string `json:"conflicts_with,omitempty"`
	// Identity says where the id came from, and what corrections have made of it.
	Identity identity `json:"identity,omitzero"`
	// Adopted is set for a dead letter of an adopted queue.
	Adopted *Adopted `json:"adopted,omitempty"`

	Failure Failure `json:"failure"`
	// Underlying is the operation's own failure, while Failure says why its lookup cannot be believed.
	Underlying    *Failure  `json:"underlying,omitempty"`
	FirstFailedAt time.Time `json:"first_failed_at"`
	LastFailedAt  time.Time `json:"last_failed_at"`

	// Unusable holds the earlier content failures of steps that have not succeeded since.
	Unusable []Failure `json:"unusable,omitempty"`

	// Spent counts failures against each budget. Only the clock of the latest failure's budget runs: Running names
	// that, and it shows the time since BudgetStart. Stopped holds what the other clocks show.
	Spent       map[string]int           `json:"spent,omitempty"`
	Running     string                   `json:"running,omitempty"`
	BudgetStart time.Time                `json:"budget_start,omitzero"`
	Stopped     map[string]time.Duration `json:"stopped,omitempty"`
	// Cap is what an operator has raised the workflow's cap to, for this operation.
	Cap config.Cap `json:"cap,omitzero"`

	NextAttempt time.Time `json:"next_attempt,omitzero"`
	// RetryMessage is the id of the message that waits in the queue for a retry in place.
	RetryMessage string `json:"carrier,omitempty"`
	// Waiting is the code of what holds the operation back without spending its budget.
	Waiting   string    `json:"waiting,omitempty"`
	HeldSince time.Time `json:"held_since,omitzero"`
	// Suspect is set by a crash: the operation runs alone until an attempt ends without one.
	Suspect bool `json:"suspect,omitempty"`
	// Bystander names the budget charged for a crash that may have been another operation's. It is
	// refunded once an attempt ends without a crash.
	Bystander string `json:"bystander,omitempty"`

	Corrections int         `json:"corrections,omitempty"`
	Correction  *Correction `json:"correction,omitempty"`
	// Changed means that the handler may take another path than when its effects were recorded.
	Changed bool `json:"changed,omitempty"`
	// Correctors lists the operators who prepared the next replay, and so may not
	// approve it.
	Correctors     []string        `json:"correctors,omitempty"`
	Approval       *Approval       `json:"approval,omitempty"`
	Reconciliation *Reconciliation `json:"reconciliation,omitempty"`
	// Lookups counts the questions put to the target about the present unknown effects.
	Lookups int `json:"lookups,omitempty"`
	// Undoing is set from the first undo until a correction. Meanwhile, settling an unknown undo leaves
	// the operation in quarantine instead of making it ready to replay.
	Undoing bool `json:"undoing,omitempty"`
	// Duplicated is set when a lookup found an effect more than once.
	Duplicated bool `json:"duplicated,omitempty"`

	// OriginalVersion is the version that first failed, whichever one a replay runs.
	OriginalVersion string `json:"original_version,omitempty"`
	// Generation rises with each grant. A reference message carries it, so that a
	// message sent for an earlier grant cannot start a replay.
	Generation int     `json:"generation,omitempty"`
	Grant      Grant   `json:"grant,omitempty"`
	Replay     *Replay `json:"replay,omitempty"`
}

// HasNoPayload reports whether the dossier came from a report that held nothing to run.
func (r *Record) HasNoPayload() bool { return isEmptyBlob(r.Input()) }

// isEmptyBlob takes a blob's key or its URI, which both end in the digest of its content.
func isEmptyBlob(reference string) bool { return strings.HasSuffix(reference, Digest("")) }

// DeliveryGrace is how long a message that should be on its way is given before the sweeper steps in.
const DeliveryGrace = 2 * time.Minute

// OpenDossier starts the recovery of an operation whose payload is now stored in the given blobs. The
// caller then captures a failure or holds the operation.
func (r *Record) OpenDossier(w *config.Workflow, input, attributes string) {
	for _, step := range r.StepsWhere(func(s Step) bool { return s.Effect.Request.Input }) {
		step.Effect.Request = Content{Blob: input}
		r.SetStep(step)
	}
	r.data.Recovery = &recovery{Owner: w.Owner, Received: input, Input: input, Attributes: attributes, Sensitive: w.Sensitive}
	r.data.HasBlobs, r.data.Kept = true, nil
}

// SetConflict records the id that was already taken when this body arrived. Empty is no conflict.
func (r *Record) SetConflict(id string) { r.data.Recovery.ConflictsWith = id }

// SetDue sets when the sweeper next takes the operation up.
func (r *Record) SetDue(at time.Time) { r.data.Recovery.Due = at }

// Resent counts a message that the sweeper has sent, and sets when it sends another.
func (r *Record) Resent(next time.Time) {
	r.data.Recovery.Due = next
	r.data.Recovery.Resends++
}

// scheduleAttempt sets the time of the next attempt or lookup, which is also when the operation is due.
func (r *Record) scheduleAttempt(at time.Time) {
	r.data.Recovery.NextAttempt, r.data.Recovery.Due = at, at
}
