// Package operation holds the rules of one operation: its record, its states, its steps and effects,
// its budgets and its dossier. It does no I/O.
package operation

import (
	"time"
)

// Record is an operation: one aggregate with one revision. It changes only through its methods.
type Record struct {
	data recordData

	handle  Handle
	stored  stored
	spilled *stepLog
	events  []Event
	illegal error
}

// recordData is what is stored of a record. Its JSON names are short because DynamoDB bills every
// write by the kilobyte.
type recordData struct {
	Format   int    `json:"f"`
	Workflow string `json:"w"`
	ID       string `json:"id"`
	Revision int64  `json:"r"`
	// Fingerprint is that of the body as first received, whatever corrections follow.
	Fingerprint string `json:"fp"`
	// Version is pinned by the first attempt. Build is that of the latest.
	Version  string `json:"v,omitempty"`
	Build    string `json:"b,omitempty"`
	Attempts int    `json:"n,omitempty"`
	// Continues means that the next claim goes on with the last attempt and counts no new one.
	Continues bool `json:"c,omitempty"`
	// Reached is the most steps that the attempt had finished when it yielded, and Stalls the
	// yields since then that got no further.
	Reached int    `json:"yr,omitempty"`
	Stalls  int    `json:"ys,omitempty"`
	Lease   *Lease `json:"l,omitempty"`
	Group   string `json:"g,omitempty"`
	// Ticket is the operation's place in its group's line, in an ordered flow.
	Ticket   string `json:"t,omitempty"`
	Deadline Millis `json:"d,omitempty"`
	// Recent holds the latest checkpoints. Pages is the blob that holds those before them.
	Recent []Step `json:"s,omitempty"`
	Pages  string `json:"p,omitempty"`
	// HasBlobs is set once content is stored under the operation's prefix.
	HasBlobs bool `json:"hb,omitempty"`
	// Wait is set while the handler waits, and Kept from its first wait until it has a dossier or ends.
	Wait   *Wait  `json:"wt,omitempty"`
	Kept   *Kept  `json:"kp,omitempty"`
	Listed string `json:"ls,omitempty"`
	Waited bool   `json:"wd,omitempty"`
	// Rebuilt means that another build has taken over in mid-attempt, after a wait.
	Rebuilt bool        `json:"rb,omitempty"`
	Signals []Signalled `json:"sg,omitempty"`
	Item    *Item       `json:"it,omitempty"`
	Result  Content     `json:"res,omitzero"`
	// Mapped outlasts the checkpoints that showed its items. Erased is for a record without a dossier.
	Mapped  bool     `json:"mp,omitempty"`
	Erased  bool     `json:"er,omitempty"`
	Usage   Usage    `json:"u,omitzero"`
	Closure *Closure `json:"x,omitempty"`
	// Purged means that the dossier is gone, and that the record only holds the id a little longer.
	Purged bool `json:"pg,omitempty"`
	// AliasOf is set if the record only holds an id that a correction gave to that operation.
	AliasOf Handle `json:"to,omitempty"`
	// KeysOf is set if the operation was moved from another workflow. Its effects keep the keys that they had there.
	KeysOf Handle `json:"ko,omitempty"`
	// Recovery exists once the operation has a dossier.
	Recovery *recovery `json:"case,omitempty"`
	// Shard is chosen with the dossier, which stays there whatever number is set later.
	Shard *int `json:"sh,omitempty"`
}

// NewRecord starts the record of an operation that the store does not have.
func NewRecord(workflow, id, fingerprint string) *Record {
	return &Record{data: recordData{Format: Format, Workflow: workflow, ID: ShortID(id), Fingerprint: fingerprint}}
}

// Handle addresses the record.
func (r *Record) Handle() Handle {
	if r.handle == "" {
		r.handle = HandleOf(r.data.Workflow, r.data.ID)
	}
	return r.handle
}

// Stored reports whether the record has ever been written.
func (r *Record) Stored() bool { return r.data.Revision > 0 }

// State is the dossier's state, or empty if there is no dossier.
func (r *Record) State() State { return r.view().State }

// Closed reports whether the operation is completed or abandoned.
func (r *Record) Closed() bool { return r.data.Closure != nil }

// NeedsPerson reports whether nothing more will happen until an operator acts.
func (r *Record) NeedsPerson() bool {
	return r.data.Recovery != nil && !r.Closed() && r.data.Recovery.Due.IsZero()
}

// PastDeadline reports whether the business deadline has passed by the given time.
func (r *Record) PastDeadline(at time.Time) bool {
	return r.data.Deadline != 0 && at.After(r.data.Deadline.Time())
}

// Outcome is how an operation ended.
type Outcome string

// The outcomes.
const (
	OutcomeCompleted   Outcome = "completed"
	OutcomeUnconfirmed Outcome = "unconfirmed"
	OutcomeAbandoned   Outcome = "abandoned"
	OutcomeSuperseded  Outcome = "superseded"
)

// Closure is the end of an operation.
type Closure struct {
	Outcome      Outcome `json:"o"`
	At           Millis  `json:"at"`
	Evidence     string  `json:"e,omitempty"`
	Reason       string  `json:"why,omitempty"`
	AbandonedBy  string  `json:"who,omitempty"`
	SupersededBy string  `json:"by,omitempty"`
	// MovedTo is the workflow of the operation's successor.
	MovedTo string `json:"to,omitempty"`
}

// Usage is what an operation spent on models.
type Usage struct {
	Model        string  `json:"m,omitempty"`
	Schema       string  `json:"s,omitempty"`
	InputTokens  int64   `json:"i,omitempty"`
	OutputTokens int64   `json:"o,omitempty"`
	Cost         float64 `json:"c,omitempty"`
}

// Tokens is the sum of both directions.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// AddUsage adds to what the operation has spent. If more.Model or more.Schema
// is set, it replaces the earlier value.
func (r *Record) AddUsage(more Usage) {
	u := &r.data.Usage
	if more.Model != "" {
		u.Model = Clip(more.Model, maxLabel)
	}
	if more.Schema != "" {
		u.Schema = Clip(more.Schema, maxLabel)
	}
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.Cost += more.Cost
}

// Millis is a time as Unix milliseconds. Zero is no time.
type Millis int64

// MillisOf converts a time.
func MillisOf(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time converts back, in UTC.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// Deadline is the business deadline, or zero.
func (r *Record) Deadline() time.Time { return r.data.Deadline.Time() }

// SetDeadline sets the business deadline. Zero is none.
func (r *Record) SetDeadline(at time.Time) { r.data.Deadline = MillisOf(at) }

// Import sets the version and the attempts of an operation that ran before Reprise had its record.
func (r *Record) Import(version string) { r.data.Version, r.data.Attempts = version, 1 }
