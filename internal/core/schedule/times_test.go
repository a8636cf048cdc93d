package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/schedule"
)

func TestNextFirings(t *testing.T) {
	const layout = "2006-01-02T15:04Z07"
	// Berlin skips 02:00 to 03:00 on 31 March 2030, and repeats it on 27 October.
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"the hour follows the zone", "0 7 * * *", "Europe/Berlin", "2030-03-30T00:00Z", "2030-03-30T07:00+01 2030-03-31T07:00+02"},
		{"a skipped time fires once", "30 2 * * *", "Europe/Berlin", "2030-03-30T12:00Z", "2030-03-31T03:30+02 2030-04-01T02:30+02"},
		{"also from within the next hour", "30 2 * * *", "Europe/Berlin", "2030-03-31T03:10+02", "2030-03-31T03:30+02"},
		{"two times at one instant are one", "30 2,3 * * *", "Europe/Berlin", "2030-03-30T12:00Z", "2030-03-31T03:30+02 2030-04-01T02:30+02"},
		{"a repeated time fires once", "30 2 * * *", "Europe/Berlin", "2030-10-26T12:00Z", "2030-10-27T02:30+02 2030-10-28T02:30+01"},
		{"also from within the repeat", "30 2 * * *", "Europe/Berlin", "2030-10-27T02:10+01", "2030-10-28T02:30+01"},
		{"the hour after the repeat fires", "0 2,3 * * *", "Europe/Berlin", "2030-10-26T12:00Z", "2030-10-27T02:00+02 2030-10-27T03:00+01"},
		{"hourly keeps its pace in autumn", "@hourly", "Europe/Berlin", "2030-10-27T01:30+02", "2030-10-27T02:00+02 2030-10-27T02:00+01 2030-10-27T03:00+01"},
		{"and in spring", "30 * * * *", "Europe/Berlin", "2030-03-31T01:00+01", "2030-03-31T01:30+01 2030-03-31T03:30+02 2030-03-31T04:30+02"},
		{"either day field is enough", "0 0 13 * FRI", "UTC", "2030-01-10T00:00Z", "2030-01-11T00:00Z 2030-01-13T00:00Z"},
		{"Sunday is also 7", "0 0 * * 7", "UTC", "2030-01-01T00:00Z", "2030-01-06T00:00Z"},
		{"the last day", "0 0 L * *", "UTC", "2030-02-01T00:00Z", "2030-02-28T00:00Z 2030-03-31T00:00Z"},
		{"the first Monday", "0 0 * * MON#1", "UTC", "2030-01-01T00:00Z", "2030-01-07T00:00Z 2030-02-04T00:00Z"},
		{"a leap day, eight years on", "0 0 29 2 *", "UTC", "2096-03-01T00:00Z", "2104-02-29T00:00Z"},
	} {
		times, err := schedule.Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(layout, c.after)
		for text := range strings.FieldsSeq(c.want) {
			want, err := time.Parse(layout, text)
			if at = times.Next(at); err != nil || !at.Equal(want) {
				t.Errorf("%s: got %s, want %s", c.name, at, text)
			}
		}
	}
}

// These zones change at midnight, by half an hour, by two hours, or for Ramadan.
func TestAFixedTimeFiresOnceEachDayOfTheYear(t *testing.T) {
	for _, name := range []string{"America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll", "Africa/Casablanca", "Europe/Dublin"} {
		zone, err := schedule.Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, cron := range []string{"0 0 * * *", "30 0 * * *", "0 1 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			times, err := schedule.Parse(cron, name)
			if err != nil {
				t.Fatal(err)
			}
			at := time.Date(2040, 1, 1, 0, 0, -1, 0, zone)
			for day := 1; day <= 366; day++ {
				if at = times.Next(at); at.In(zone).YearDay() != day {
					t.Fatalf("%s in %s: firing %d of the year is at %s", cron, name, day, at.In(zone))
				}
			}
		}
	}
}
