package redrive

import (
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// Stop says why a run is not going on, and what to do about it.
type Stop struct {
	Status Status    `json:"status"`
	At     time.Time `json:"at"`
	// Reason is one of the Reason constants.
	Reason string `json:"reason"`
	// Code is the failure code behind a halt, which `resume --accept-code` takes.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	// Advice is the stored wording of what Report.Advice gives.
	Advice string `json:"advice,omitempty"`
}

// Why a run stops.
const (
	ReasonOperator         = "operator"
	ReasonExecutionStopped = "execution_stopped"
	ReasonRehearsalFailed  = "rehearsal_failed"
	ReasonCheckFailed      = "check_failed"
	ReasonNewCode          = "new_permanent_code"
	ReasonFailureRate      = "failure_rate"
	ReasonDuplicate        = "duplicate"
	ReasonOutcomesSlow     = "outcomes_slow"
	ReasonOutcomesMissing  = "outcomes_missing"
	ReasonCannotSend       = "cannot_send"
	ReasonUnbalanced       = "unbalanced"
)

// newStop completes a stop of the run with its advice.
func (r *Run) newStop(s Stop) *Stop {
	s.Advice = s.advice(r.ID).String()
	return &s
}

// stopFor sets why the run stops. A cancellation keeps the halt that led to it.
func (r *Run) stopFor(s *Stop) {
	if r.Stop != nil && r.Stop.Status == Halted && s.Status == Cancelled {
		r.Halt = r.Stop
	}
	r.Stop = s
}

// Advice says what to do about a run that has stopped or is stopping, and is empty for any other.
func (r Report) Advice() advice.Text {
	if r.Stop == nil || r.advice != nil {
		return r.advice
	}
	return r.Stop.advice(r.RunID)
}

// Advise replaces the advice of a report that has a Stop, for a run that the usual commands do not reach.
func (r *Report) Advise(text advice.Text) {
	stop := *r.Stop
	stop.Advice = text.String()
	r.Stop, r.advice = &stop, text
}

func (s *Stop) advice(run string) advice.Text {
	action := advice.CheckWorker
	switch {
	case s.Status == Cancelled:
		action = advice.LeaveRun
	case s.Reason == ReasonOperator:
		action = advice.ResumePaused
	case s.Reason == ReasonExecutionStopped:
		action = advice.ResumeInterrupted
	case s.Code == operation.CodeVersionUndecided || s.Code == operation.CodeVersionUnavailable:
		action = advice.ChooseVersion
	case s.Reason == ReasonRehearsalFailed:
		action = advice.MendRehearsal
	case s.Reason == ReasonCheckFailed:
		action = advice.MendAccess
	case s.Reason == ReasonDuplicate:
		action = advice.CompareDuplicates
	case s.Reason == ReasonNewCode || s.Reason == ReasonFailureRate:
		action = advice.MendFailures
	case s.Reason == ReasonOutcomesSlow:
		action = advice.CheckTarget
	case s.Reason == ReasonUnbalanced:
		action = advice.StartAnother
	}
	return advice.Stopped{Action: action, Run: run, Code: s.Code}.Text()
}
