package operation

import (
	"slices"
	"time"
)

// CorrectionKinds lists what a correction can say was mended.
var CorrectionKinds = []string{"data", "config", "code", "permission", "capacity"}

// Correction describes one correction. The content that it changed is in blobs.
type Correction struct {
	Number int       `json:"number"`
	Author string    `json:"author"`
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Note   string    `json:"note"`
	// Before and After are the blobs of the input, or of Step's output, around a patch.
	Before string   `json:"before,omitempty"`
	After  string   `json:"after,omitempty"`
	Step   string   `json:"step,omitempty"`
	Rerun  []string `json:"rerun_steps,omitempty"`
	// Digest identifies the requested change, so that an interrupted bulk
	// correction can be run again without correcting anything twice.
	Digest string `json:"digest,omitempty"`
}

// Approval allows one replay.
type Approval struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Correct records a correction. It cancels any earlier approval.
func (r *Record) Correct(correction Correction, act Act) {
	c := r.data.Recovery
	c.Corrections++
	correction.Number, correction.Author, correction.At = c.Corrections, act.By, act.At
	r.Move(Corrected, act, correction.Note)
	if r.illegal == nil {
		r.events[len(r.events)-1].Correction = &correction
	}
	c.Correction, c.Undoing = &correction, false
	r.preparedBy(act.By)
}

// preparedBy records an operator who corrected or reconciled the operation, and
// so may not approve its next replay. It cancels any earlier approval.
func (r *Record) preparedBy(operator string) {
	r.data.Recovery.Approval = nil
	if !slices.Contains(r.data.Recovery.Correctors, operator) {
		r.data.Recovery.Correctors = append(r.data.Recovery.Correctors, operator)
	}
}

// CorrectedWith reports whether the latest correction is the one with this digest.
func (r *Record) CorrectedWith(digest string) bool {
	last := r.view().Correction
	return last != nil && last.Digest == digest
}

// ReplaceInput makes a corrected input, which is already stored, the one that runs.
func (r *Record) ReplaceInput(blob string) { r.data.Recovery.Input = blob }

// ReplaceOutput makes a corrected output, which is already stored, the one that its step gives.
func (r *Record) ReplaceOutput(c Correction) {
	step, _ := r.Step(c.Step)
	step.Status, step.Output = StepDone, Content{Blob: c.After}
	if step.Wait.Kind == WaitSignal {
		// Its first sender has not said what the signal now says.
		step.Wait.By = c.Author
	}
	r.SetStep(step)
}

// Correction returns the latest correction, or the zero value.
func (r *Record) Correction() Correction { return valueOf(r.view().Correction) }

// Correctable reports whether a person may give the step's output. An effect's is its target's, a Map's is its
// items', and a sleep has none.
func (s Step) Correctable() bool {
	return !s.IsEffect() && s.Wait.Kind != WaitSleep && s.Wait.Kind != WaitItems
}

// HasOutput reports whether the step has a saved output that a person may correct.
func (s Step) HasOutput() bool { return s.Status == StepDone && s.Correctable() }

// MarkChanged records that the handler may take another path than when its effects were recorded.
func (r *Record) MarkChanged() { r.data.Recovery.Changed = true }

// Approve allows one replay.
func (r *Record) Approve(act Act) {
	r.data.Recovery.Approval = &Approval{By: act.By, At: act.At}
	r.Note(act, "approved for replay")
}

// Assign gives the dossier another owner.
func (r *Record) Assign(owner string, act Act) {
	c := r.data.Recovery
	r.Note(act, "assigned from "+c.Owner+" to "+owner)
	c.Owner = owner
}

// BeginUndo quarantines the operation, where it stays until it is corrected or abandoned.
func (r *Record) BeginUndo(act Act) {
	if r.State() != Quarantined {
		r.Move(Quarantined, act, "its effects are being undone")
	}
	r.data.Recovery.Undoing = true
}

// Rerun sets a step's result aside. For an Await, that includes any signal that it has not taken yet.
func (r *Record) Rerun(step Step, act Act) {
	if step.Wait.Kind == WaitSignal {
		step.Wait.Round = step.SignalRound()
	}
	step.Status = StepRerun
	r.SetStep(step)
	if i := slices.IndexFunc(r.data.Signals, func(s Signalled) bool { return s.Name == step.Name }); i >= 0 {
		r.Note(act, "set aside the signal "+step.Name+" from "+r.data.Signals[i].By)
		r.data.Signals = slices.Delete(slices.Clone(r.data.Signals), i, i+1)
	}
}
