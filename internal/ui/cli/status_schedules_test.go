package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/schedule"
	"github.com/reprise/reprise/internal/operator"
)

func TestStatusShowsAScheduleInItsOwnZone(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2024, time.July, n, 5, 0, 0, 0, time.UTC) }
	firing := func(n int) operator.Firing {
		return operator.Firing{At: day(n), OperationID: operation.FiringID(day(n))}
	}
	var out strings.Builder
	new(app).printSchedules(newPrinter(&out, nil), []operator.ScheduleStatus{{
		Workflow: "digest", Cron: "0 7 * * *", TimeZone: "Europe/Berlin", Next: day(6),
		Last: &operator.LastFiring{Firing: firing(5), Progress: operation.NeverSeen}, Overdue: []operator.Firing{firing(3), firing(4)},
		Skipped: schedule.Skipped{Count: 2, First: day(1), Last: day(2)},
	}})
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"next Sat 2024-07-06 07:00 CEST", "late: the workflow is paused, or no sweep runs",
		"last Fri 2024-07-05 07:00 CEST sent, as schedule:2024-07-05T05:00:00Z",
		"skipped Mon 2024-07-01 07:00 CEST 2 firings, up to Tue 2024-07-02 07:00 CEST",
		"overdue Thu 2024-07-04 07:00 CEST 2 firings not completed by the next",
		"reprise result digest schedule:2024-07-04T05:00:00Z",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
