package operation

import (
	"slices"
	"time"
)

// WaitKind is what an operation waits for.
type WaitKind string

// The kinds.
const (
	WaitSleep  WaitKind = "sleep"
	WaitSignal WaitKind = "signal"
	WaitPoll   WaitKind = "poll"
	WaitItems  WaitKind = "items"
	// WaitOutcome is a delivery that its target has accepted, and has yet to report on or to show.
	WaitOutcome WaitKind = "outcome"
	// WaitTurn is an item whose invocation ran out of time. It goes on in another.
	WaitTurn WaitKind = "turn"
)

// Codes of the failures that waits give.
const (
	CodeWaitExpired     = "wait_expired"
	CodeInvalidSignal   = "invalid_signal"
	CodeTooManyFailures = "too_many_failures"
	// CodeCancelled is the failure in the dossier of an operation that was cancelled while it waited.
	CodeCancelled = "cancelled"
)

// Wait is why a healthy operation holds no process. An operation waits for one thing at a time.
type Wait struct {
	Name string   `json:"n"`
	Kind WaitKind `json:"k"`
	// Since is when the wait began, and Until when it ends or runs out. Until is zero for items.
	Since Millis `json:"s"`
	Until Millis `json:"u,omitempty"`
	// Due is when the handler runs next, unless it is woken sooner.
	Due   Millis `json:"d"`
	Woken bool   `json:"w,omitempty"`
	// Timer is the id of a message that stays in the queue until then.
	Timer string `json:"m,omitempty"`
	// Remind, if set, is when the sweeper sends a message, since one should be on its way before.
	// Reminders counts how often it has put that off.
	Remind    Millis `json:"r,omitempty"`
	Reminders int    `json:"rs,omitempty"`
}

// WaitStep is what a wait saves beyond a step.
type WaitStep struct {
	Kind  WaitKind `json:"k"`
	Since Millis   `json:"s,omitempty"`
	Until Millis   `json:"u,omitempty"`
	// Round counts how often the wait was begun anew. Each round takes a signal of its own.
	Round int `json:"r,omitempty"`
	// By is who sent the signal.
	By string `json:"by,omitempty"`
	// Items is what a Map was given, until it has ended.
	Items Content `json:"it,omitzero"`
}

// SignalRound is the round that a signal to this step is for. The step may be the zero Step.
func (s Step) SignalRound() int {
	if s.Status == StepRerun {
		return s.Wait.Round + 1
	}
	return s.Wait.Round
}

// Wait returns what the handler waits for, if it does.
func (r *Record) Wait() (Wait, bool) { return valueOf(r.data.Wait), r.data.Wait != nil }

// HasWaited reports whether signals may be stored for the operation.
func (r *Record) HasWaited() bool { return r.data.Waited }

// MarkWaited sets HasWaited. Only the latest format knows a wait's step.
func (r *Record) MarkWaited() {
	r.data.Waited = true
	r.requireFormat(2)
}

// Suspend ends the lease until the wait is due, and the next claim goes on with the same attempt. The payload
// must be kept, or in a dossier. Advanced means that the handler has got further since it last waited.
func (r *Record) Suspend(w Wait, advanced bool, act Act) {
	if deadline := r.data.Deadline; deadline != 0 && deadline < w.Due {
		w.Due = deadline + 1
	}
	if c := r.data.Recovery; c != nil {
		// The dossier stays open, as the record of a failure that the operation has got past.
		reason := "it waits at " + w.Name + ", and spends no attempt"
		if c.State != RetryWait {
			r.Move(FailedCaptured, act, "it has got past its failure")
			r.Move(RetryWait, act, reason)
		} else if c.Reason != reason {
			r.Note(act, reason)
			c.Reason = reason
		}
		if r.InReplay() {
			c.Replay.Waited = true
		}
		if advanced {
			r.refillBudgets()
		}
		c.RetryMessage, c.Resends = "", 0
		r.scheduleAttempt(w.Due.Time())
	}
	r.data.Wait, r.data.Lease, r.data.Continues = &w, nil, true
	r.MarkWaited()
}

// refillBudgets gives every budget its attempts and its time again.
func (r *Record) refillBudgets() {
	c := r.data.Recovery
	c.Spent, c.HeldSince = nil, time.Time{}
	c.resetClocks(time.Time{})
}

// Wake makes a waiting operation due now, and reports whether it was not. Sending means that the caller sends
// the message, so that the sweeper only steps in if that is lost.
func (r *Record) Wake(now time.Time, sending bool) bool {
	w := r.data.Wait
	if w == nil || !w.Due.Time().After(now) {
		return false
	}
	if w.Due, w.Woken, w.Timer, w.Remind = MillisOf(now), true, "", 0; sending {
		w.Remind = MillisOf(now.Add(DeliveryGrace))
	}
	if r.HasDossier() {
		r.scheduleAttempt(now)
		r.SetDue(max(w.Due, w.Remind).Time())
	}
	return true
}

// Remind sets when the sweeper next sends a message for a wait that is due, and has no dossier.
func (r *Record) Remind(at time.Time) {
	r.data.Wait.Remind = MillisOf(at)
	r.data.Wait.Reminders++
}

// Waiter is what operators read of an operation that waits. It holds no content.
type Waiter struct {
	Format         int       `json:"format"`
	WorkflowName   string    `json:"workflow_name"`
	OperationID    string    `json:"operation_id"`
	IdempotencyKey Handle    `json:"idempotency_key"`
	Name           string    `json:"name"`
	Kind           WaitKind  `json:"kind"`
	Since          time.Time `json:"since"`
	Until          time.Time `json:"until,omitzero"`
	// Due is when the sweeper next takes it up.
	Due time.Time `json:"due"`
	// Woken means that a signal or an item has made it due, and it only waits for a worker.
	Woken bool `json:"woken,omitempty"`
}

// Waiter describes an operation that waits, and is nil for any other.
func (r *Record) Waiter() *Waiter {
	w, waits := r.Wait()
	if r.AwaitsOutcome() && !r.NeedsPerson() {
		w = Wait{Name: r.Failure().Step, Kind: WaitOutcome, Since: MillisOf(r.LastFailedAt()), Until: MillisOf(r.NextAttempt()), Due: MillisOf(r.NextAttempt())}
	} else if !waits {
		return nil
	}
	return &Waiter{
		Format: Format, WorkflowName: r.data.Workflow, OperationID: r.data.ID, IdempotencyKey: r.Handle(),
		Name: w.Name, Kind: w.Kind, Since: w.Since.Time(), Until: w.Until.Time(), Due: max(w.Due, w.Remind).Time(), Woken: w.Woken,
	}
}

// Listed is the key of the operation's entry in the list of waiters, if it has one. Only package store uses it.
func (r *Record) Listed() string { return r.data.Listed }

// SetListed sets Listed for the next write, and returns the key that the store holds.
func (r *Record) SetListed(key string) (stored string) {
	r.data.Listed = key
	return r.stored.listed
}

// Signalled names a signal that the operation has taken, and who sent it.
type Signalled struct {
	Name string    `json:"name"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
}

// maxSignalled bounds the senders that are remembered beyond the checkpoints.
const maxSignalled = 10

// TakeSignal records who sent a signal, which stays known after the operation has completed.
func (r *Record) TakeSignal(s Signalled) {
	r.data.Signals = append(r.data.Signals[max(0, len(r.data.Signals)-maxSignalled+1):], s)
	if r.HasDossier() {
		r.Note(Act{By: s.By, At: s.At}, "sent the signal "+s.Name)
	}
}

// Signals lists the latest that the operation has taken.
func (r *Record) Signals() []Signalled { return slices.Clone(r.data.Signals) }

// Kept is the message of an operation that waits without a dossier, and whose message is deleted meanwhile.
type Kept struct {
	// Text is a short body, and Blob holds a longer one. Attributes is JSON.
	Text       string  `json:"t,omitempty"`
	Blob       string  `json:"b,omitempty"`
	Attributes Content `json:"a,omitzero"`
	// Pinned and Parent are as SetOrigin takes them.
	Pinned bool   `json:"p,omitempty"`
	Parent string `json:"of,omitempty"`
}

// Kept returns the operation's message, if the record holds that in place of a dossier.
func (r *Record) Kept() (Kept, bool) { return valueOf(r.data.Kept), r.data.Kept != nil }

// Keep sets Kept.
func (r *Record) Keep(k Kept) {
	r.data.Kept, r.data.HasBlobs = &k, r.data.HasBlobs || k.Blob != "" || k.Attributes.Blob != ""
}
