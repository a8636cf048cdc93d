package redrive

import (
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Report is a run as operators see it. Its JSON is what commands print.
type Report struct {
	RunID  string `json:"run_id"`
	Status Status `json:"status"`

	// The five counts. Remaining is those not sent, in flight, skipped or waiting.
	Initial     int  `json:"initial"`
	Completed   int  `json:"completed"`
	Abandoned   int  `json:"abandoned"`
	FailedAgain int  `json:"failed_again"`
	Remaining   int  `json:"remaining"`
	Balanced    bool `json:"balanced"`

	// Unconfirmed counts the adopted operations that are taken as completed only
	// because their message did not come back.
	Unconfirmed int `json:"unconfirmed,omitempty"`
	InFlight    int `json:"in_flight"`
	// Waiting counts those that have got past their failure, and reached a wait.
	Waiting int                     `json:"waiting,omitempty"`
	Skipped map[advice.Obstacle]int `json:"skipped,omitempty"`
	// NotRetried counts those that failed again, and that the latest resume could not try once more.
	NotRetried map[advice.Obstacle]int `json:"not_retried,omitempty"`
	// Sent, FailedByCode and Duplicates sum the stages, so a member that was tried again after a
	// halt is in them twice.
	Sent         int            `json:"sent"`
	FailedByCode map[string]int `json:"failed_by_code,omitempty"`
	Duplicates   int            `json:"duplicates"`

	Phase port.Phase `json:"phase,omitempty"`
	// Stop is set once the run is stopping, too.
	Stop *Stop `json:"stop,omitempty"`
	// Halt is why a cancelled run had halted.
	Halt          *Stop    `json:"halt,omitempty"`
	AcceptedCodes []string `json:"accepted_codes,omitempty"`
	// Rate is the present pace, in operations a second.
	Rate     float64 `json:"rate,omitempty"`
	SlowedBy string  `json:"slowed_by,omitempty"`

	// Filter and Fixed are what the run was started with. ByIDs means that the filter also lists ids.
	Filter operation.Filter `json:"filter,omitzero"`
	ByIDs  bool             `json:"by_ids,omitempty"`
	Fixed  string           `json:"fixed,omitempty"`
	// Dropped counts the previewed operations that did not join, since they had changed or been taken.
	Dropped int `json:"dropped,omitempty"`
	// HeldBy counts the matches that did not join because other runs held them, by run.
	HeldBy map[string]int `json:"held_by,omitempty"`

	StartedBy       string    `json:"started_by,omitempty"`
	StartedAt       time.Time `json:"started_at,omitzero"`
	DurationSeconds float64   `json:"duration_seconds"`
	// SecondsLeft is an estimate from the ramp that is still to come.
	SecondsLeft float64 `json:"seconds_left,omitempty"`
	Executions  int     `json:"executions,omitempty"`

	Causes []Cause `json:"causes,omitempty"`
	Stages []Stage `json:"stages,omitempty"`

	advice advice.Text
}

// Report describes the run as of now.
func (r *Run) Report(now time.Time) Report {
	var total Stage
	for _, stage := range r.Stages {
		total.add(stage)
	}
	unsent := r.Members[pending] + r.Members[unreconciled]
	report := Report{
		RunID: r.ID, Status: r.Status, Initial: r.Initial,
		Completed: r.Members[completed], Abandoned: r.Members[abandoned], FailedAgain: r.Members[failedAgain],
		Remaining: unsent + r.Members[inFlight] + r.Members[skipped] + r.Members[waiting], Waiting: r.Members[waiting],
		InFlight: r.Members[inFlight], Skipped: r.Skipped, NotRetried: r.NotRetried,
		Sent: total.Sent, Unconfirmed: total.Unconfirmed, FailedByCode: total.FailedByCode, Duplicates: total.Duplicates,
		Stop: r.Stop, AcceptedCodes: r.Accepted, StartedBy: r.StartedBy, StartedAt: r.CreatedAt,
		DurationSeconds: r.UpdatedAt.Sub(r.CreatedAt).Seconds(), Executions: r.Executions,
		Causes: slices.Clone(r.Causes), Stages: r.Stages, Halt: r.Halt, HeldBy: r.HeldBy,
		Filter: r.Request.Filter, ByIDs: r.IDs != "" || r.Request.Filter.IDs != nil, Fixed: r.Request.Fixed,
	}
	if r.Phase != port.PhaseFreeze || r.Retry != nil {
		report.Dropped = max(0, r.Previewed-r.Initial)
	}
	if report.Filter.IDs = nil; !r.StoppedAt.IsZero() {
		report.DurationSeconds = r.StoppedAt.Sub(r.CreatedAt).Seconds()
	}
	report.Balanced = report.Initial == report.Completed+report.Abandoned+report.FailedAgain+report.Remaining
	for i := range report.Causes {
		report.Causes[i].Samples = nil
	}
	if r.Status != Running {
		return report
	}
	report.Phase, report.Rate, report.SlowedBy = r.Phase, r.Pace.Rate, r.Pace.SlowedBy
	report.DurationSeconds = max(report.DurationSeconds, now.Sub(r.CreatedAt).Seconds())
	if r.Stop == nil {
		report.Stop = r.StopRequest
	}
	report.SecondsLeft = r.secondsLeft(unsent, now)
	return report
}

// LeftOut is HeldBy as obstacles, which can be worded.
func (r Report) LeftOut() map[advice.Obstacle]int {
	reasons := map[advice.Obstacle]int{}
	for run, n := range r.HeldBy {
		reasons[advice.HeldByRun(run)] = n
	}
	return reasons
}

// Shortfall says why a completed run is no success.
type Shortfall string

// The shortfalls. Each is worded to follow "but", and to stand alone.
const (
	Empty        Shortfall = "empty"
	AllFailed    Shortfall = "all failed"
	SomeFailed   Shortfall = "some failed"
	SomeSkipped  Shortfall = "some skipped"
	NoneReplayed Shortfall = "none replayed"
)

// Shortfall is empty for a run that did what it was started for, and for one that has not completed.
func (r Report) Shortfall() Shortfall {
	switch {
	case r.Status != Completed:
		return ""
	case r.Initial == 0:
		return Empty
	case r.FailedAgain == r.Initial:
		return AllFailed
	case r.FailedAgain > 0:
		return SomeFailed
	case r.Completed+r.Waiting == 0:
		return NoneReplayed
	case len(r.Skipped) > 0:
		return SomeSkipped
	}
	return ""
}

func (r *Run) secondsLeft(unsent int, now time.Time) float64 {
	stage := r.stage()
	if r.Pace.SlowedBy != "" {
		return float64(unsent) / r.Pace.Rate
	}
	if n := len(r.Stages); n > 1 && r.Stages[n-2].Rate == stage.Rate && r.Stages[n-2].Sent > 0 {
		// The ramp is at its ceiling, so the last stage shows what the workers really keep up with.
		last := r.Stages[n-2]
		return float64(unsent) * last.EndedAt.Sub(last.StartedAt).Seconds() / float64(last.Sent)
	}
	var seconds float64
	if stage != nil {
		rest := min(unsent, max(0, stage.Size-stage.Sent-stage.Rejected))
		seconds, unsent = float64(rest)/stage.Rate, unsent-rest
		if r.Waits.Most > 0 && stage.EndedAt.IsZero() {
			waited := max(0, now.Sub(stage.StartedAt).Seconds()-float64(stage.Sent)/stage.Rate)
			seconds += max(0, gateSeconds(stage, r.Waits)-waited)
		}
	}
	_, later := plan(stage, unsent, r.Request.Settings, r.Waits)
	return seconds + later
}
