package operation

import "fmt"

const markLength = 16

// Mark stands for a dossier as someone saw it. It changes when the dossier moves, fails again, is corrected or gets
// other labels, and stays when it is only read, assigned or approved. Unlike a time, it needs no two clocks to agree.
func (d *Dossier) Mark() string {
	corrections := 0
	if d.Correction != nil {
		corrections = d.Correction.Number
	}
	seen := fmt.Sprint(d.CurrentState, d.StateSince.UnixNano(), d.AttemptCount, corrections, d.UnknownEffects, LabelPairs(d.Labels))
	return Digest(string(d.IdempotencyKey), d.Cause, seen)[:markLength]
}
