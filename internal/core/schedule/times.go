// Package schedule works out when a workflow's schedule fires, and which firings a sweep owes.
package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone database, and Lambda's provided runtime promises none.

	cron "github.com/netresearch/go-cron"
)

// searchYears reaches the rarest day that an expression can name: a fifth Monday in February, across 2100.
const searchYears = 40

const everyHour = 1<<24 - 1

var (
	// The two options make the day fields combine as they do in a crontab.
	parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.Extended |
		cron.DowOrDom | cron.StepWildcard).WithMaxSearchYears(searchYears)
	shorthands = []string{"@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}

	// zoneName leaves out what only some machines know, such as Local, and abbreviations such as EST, which
	// ignore summer time.
	zoneName = regexp.MustCompile(`^(UTC|GMT|[A-Z][A-Za-z]+(/[A-Z][\w+-]*)+)$`)
)

// Times are the instants that an expression names in a time zone. The zero value has none.
type Times struct{ spec *cron.SpecSchedule }

// Zone loads a time zone by its IANA name. The caller puts the setting's name before the error.
func Zone(name string) (*time.Location, error) {
	if zoneName.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("must be UTC or an IANA name such as Europe/Berlin or America/New_York, not %.60q", name)
}

// Parse reads a cron expression of five fields. The caller puts the setting's name before the error.
func Parse(expression, zone string) (Times, error) {
	location, err := Zone(zone)
	if err != nil {
		return Times{}, err
	}
	const form = `five fields (minute, hour, day of month, month, day of week), such as "0 7 * * MON-FRI"`
	fields := strings.Fields(expression)
	switch expression = strings.Join(fields, " "); {
	case strings.Contains(expression, "TZ="):
		return Times{}, errors.New("names a time zone: put that in time_zone")
	case strings.HasPrefix(expression, "cron(") || strings.HasPrefix(expression, "rate("):
		return Times{}, errors.New("is in EventBridge's form: write a crontab's " + form + ", where Sunday is 0")
	case slices.Contains(shorthands, expression):
	case strings.HasPrefix(expression, "@"):
		return Times{}, errors.New("must be one of " + strings.Join(shorthands, ", ") + ", or have " + form)
	case len(fields) != 5:
		return Times{}, fmt.Errorf("must have %s, and has %d", form, len(fields))
	}
	parsed, err := parser.Parse(expression)
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Times{}, fmt.Errorf("is not a cron expression: %w", err)
	}
	spec.Location = location
	// The library's search for a minute or an hour that is not there would take seconds.
	if spec.Minute == 0 || spec.Hour == 0 || spec.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Times{}, errors.New("never fires: no date and time matches all of its fields")
	}
	return Times{spec}, nil
}

// Next returns the first firing after an instant, in UTC. When the clocks go forward, a time that they skip
// fires as much later. When they go back, a time that they repeat fires only the first time, unless the
// expression names every hour.
func (t Times) Next(after time.Time) time.Time {
	if t.spec == nil {
		return time.Time{}
	}
	next := t.spec.Next(after)
	for t.spec.Hour&everyHour != everyHour && repeated(next.In(t.spec.Location)) {
		next = t.spec.Next(next)
	}
	return next.UTC()
}

// repeated reports whether the clocks have shown this time before.
func repeated(at time.Time) bool {
	changed, _ := at.ZoneBounds()
	_, before := changed.Add(-time.Second).Zone()
	_, after := at.Zone()
	return !changed.IsZero() && at.Sub(changed) < time.Duration(before-after)*time.Second
}
