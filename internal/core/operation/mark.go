package operation

import (
	"fmt"
	"time"
)

const markLength = 16

// Mark stands for a dossier as someone saw it. It changes when the dossier moves, fails again, is corrected, repeats a
// request or gets other labels. It stays when it is only read, assigned or approved. Unlike a time, it needs no two
// clocks to agree.
func (d *Dossier) Mark() string {
	corrections := 0
	if d.Correction != nil {
		corrections = d.Correction.Number
	}
	seen := fmt.Sprint(d.CurrentState, d.StateSince.UnixNano(), d.AttemptCount, corrections, d.UnknownEffects, d.RepeatedRequests, LabelPairs(d.Labels))
	return Digest(string(d.IdempotencyKey), d.Cause, seen)[:markLength]
}

// Repeat records that an unknown effect's request is about to go out again, and may land until the given time.
// Whatever a person found at the target before then no longer counts.
func (r *Record) Repeat(step Step, settled time.Time) Step {
	step.Effect.Settled = MillisOf(settled)
	r.SetStep(step)
	r.data.Recovery.Repeated++
	return step
}
