package store

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/core/schedule"
	"github.com/reprise/reprise/internal/store/port"
)

// schedulesPartition holds every cursor, so that a sweep also finds those of workflows that were removed.
const schedulesPartition = "schedules"

// NewCursor returns the cursor of a schedule that no sweep has seen.
func NewCursor(workflow string) *Document[schedule.Cursor] {
	return &Document[schedule.Cursor]{
		Key:  port.Key{Table: port.Dossiers, Partition: schedulesPartition, Sort: workflow},
		Name: "the schedule of " + workflow,
		ExpiresAt: func(c schedule.Cursor) time.Time {
			if c.Cron != "" {
				return time.Time{}
			}
			return c.Through.Add(schedule.Remembered)
		},
	}
}

// Cursors reads the schedules' cursors, by workflow. One that cannot be read is nil, and is named in the
// error. If the store fails, there is no map.
func (e *Env) Cursors(ctx context.Context) (cursors map[string]*Document[schedule.Cursor], unreadable error) {
	cursors = map[string]*Document[schedule.Cursor]{}
	for item, err := range e.Items(ctx, port.Query{Table: port.Dossiers, Partition: schedulesPartition, Limit: readBatch}) {
		if err != nil {
			return nil, err
		}
		cursor := NewCursor(item.Sort)
		if err := cursor.Take(e, &item); err != nil {
			cursor, unreadable = nil, errors.Join(unreadable, err)
		}
		cursors[item.Sort] = cursor
	}
	return cursors, unreadable
}

// Cursor reads one workflow's cursor, which is zero until a sweep has seen its schedule.
func (e *Env) Cursor(ctx context.Context, workflow string) (schedule.Cursor, error) {
	cursor := NewCursor(workflow)
	err := cursor.Load(ctx, e)
	return cursor.Value, err
}
