package cli

import (
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/schedule"
	"github.com/reprise/reprise/internal/operator"
)

// sweepSlack is how long after its time a firing may wait for a sweep, with nothing wrong.
const sweepSlack = 2 * time.Minute

func (a *app) printSchedules(p *printer, schedules []operator.ScheduleStatus) {
	for _, s := range schedules {
		zone, err := schedule.Zone(s.TimeZone)
		if err != nil {
			zone = time.UTC
		}
		local := func(at time.Time) string { return at.In(zone).Format("Mon 2006-01-02 15:04 MST") }
		p.line("\n%s runs at %s, %s.", p.paint(strong, s.Workflow), s.Cron, s.TimeZone)
		t := p.table("  ", "FIRING", "AT", "STATE")
		switch wait := time.Until(s.Next); {
		case wait < -sweepSlack:
			t.row("next", local(s.Next), p.paint(caution, span(-wait)+" late: the workflow is paused, or no sweep runs"))
		case wait <= 0:
			t.row("next", local(s.Next), "now")
		default:
			t.row("next", local(s.Next), "in "+span(wait))
		}
		if last := s.Last; last != nil {
			progress := string(last.Progress)
			if last.Progress == operation.NeverSeen {
				progress = "sent"
			}
			t.row("last", local(last.At), progress+", as "+last.OperationID)
		}
		if k := s.Skipped; k.Count == 1 {
			t.row("skipped", local(k.First), p.paint(caution, "1 firing"))
		} else if k.Count > 1 {
			t.row("skipped", local(k.First), p.paint(caution, count(k.Count, "firing")+", up to "+local(k.Last)))
		}
		if len(s.Overdue) == 0 {
			t.flush()
			continue
		}
		latest := s.Overdue[len(s.Overdue)-1]
		t.row("overdue", local(latest.At), p.paint(caution, count(len(s.Overdue), "firing")+" not completed by the next"))
		t.flush()
		p.advice("  ", a.advise(advice.Words("See the latest with ").Command("result", s.Workflow, latest.OperationID).Words(".")))
	}
}
