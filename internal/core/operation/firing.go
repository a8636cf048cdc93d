package operation

import (
	"strings"
	"time"
)

const firingPrefix = "schedule:"

// FiringID is the id of the operation that a schedule starts at a time. It holds nothing of the schedule's
// settings, so that a change of them cannot run one instant twice.
func FiringID(at time.Time) string { return firingPrefix + at.UTC().Format(time.RFC3339) }

// FiringTime reads the time in a firing's id, or in the id of one of its items.
func FiringTime(id string) (time.Time, bool) {
	id, _, _ = strings.Cut(id, "/")
	text, prefixed := strings.CutPrefix(id, firingPrefix)
	at, err := time.Parse(time.RFC3339, text)
	if !prefixed || err != nil {
		return time.Time{}, false
	}
	return at.UTC(), true
}
