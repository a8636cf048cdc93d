package workflow

import (
	"context"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
)

// ScheduledAt returns the time, in UTC, for which the workflow's schedule started this operation. It reads the
// operation's id, such as schedule:2030-01-02T06:00:00Z, so it is the same in a late start, a retry, a replay
// and an item. It is false for any other id.
func ScheduledAt(ctx context.Context) (time.Time, bool) {
	return operation.FiringTime(OperationID(ctx))
}
