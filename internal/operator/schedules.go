package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/schedule"
)

// ScheduleStatus is a workflow's schedule, and how its firings stand.
type ScheduleStatus struct {
	Workflow string `json:"workflow_name"`
	Cron     string `json:"cron"`
	TimeZone string `json:"time_zone"`
	// Next is the first firing that has been neither started nor skipped. It is in the past while the
	// workflow is paused, or if no sweep runs.
	Next time.Time   `json:"next"`
	Last *LastFiring `json:"last,omitempty"`
	// Overdue are the firings that had not completed by the next, and still have not, oldest first.
	Overdue []Firing `json:"overdue,omitempty"`
	// Skipped is the latest row of firings that were not started.
	Skipped schedule.Skipped `json:"skipped,omitzero"`
}

// Firing is an operation that a schedule started.
type Firing struct {
	At          time.Time `json:"at"`
	OperationID string    `json:"operation_id"`
}

// LastFiring is the latest firing, and how far it had come when a sweep last looked.
type LastFiring struct {
	Firing
	Progress operation.Progress `json:"progress"`
}

func firingAt(at time.Time) Firing { return Firing{At: at, OperationID: operation.FiringID(at)} }

// schedules reads only the cursors, since a viewer may not read records.
func (o *Operator) schedules(ctx context.Context, only string) (all []ScheduleStatus, _ error) {
	for _, name := range o.env.Config.Names() {
		settings := o.env.Config.Workflows[name].Schedule
		if settings == nil || only != "" && name != only {
			continue
		}
		times, err := schedule.Parse(settings.Cron, settings.TimeZone)
		if err != nil {
			return nil, fmt.Errorf("this build cannot read the schedule of %s: it %w", name, err)
		}
		cursor, err := o.env.Cursor(ctx, name)
		if err != nil {
			return nil, err
		}
		s := ScheduleStatus{Workflow: name, Cron: settings.Cron, TimeZone: settings.TimeZone, Next: times.Next(o.env.Now()), Skipped: cursor.Skipped}
		if cursor.Cron == settings.Cron && cursor.TimeZone == settings.TimeZone {
			s.Next = times.Next(cursor.Through)
		}
		if !cursor.Last.IsZero() {
			s.Last = &LastFiring{firingAt(cursor.Last), cursor.LastProgress}
		}
		for _, at := range cursor.Overdue() {
			s.Overdue = append(s.Overdue, firingAt(at))
		}
		all = append(all, s)
	}
	return all, nil
}
