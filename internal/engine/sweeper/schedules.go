package sweeper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/schedule"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// firingGroup puts the firings of a workflow on FIFO queues in one line.
const firingGroup = "schedule"

type cursor = store.Document[schedule.Cursor]

// FireSchedules sends the firings that are due, and counts them. A schedule that fails holds up no other.
func FireSchedules(ctx context.Context, env *store.Env) (int, error) {
	cursors, readErr := env.Cursors(ctx)
	if cursors == nil {
		return 0, readErr
	}
	for name, w := range env.Config.Workflows {
		if _, seen := cursors[name]; !seen && w.Schedule != nil {
			cursors[name] = store.NewCursor(name)
		}
	}
	if maps.DeleteFunc(cursors, func(_ string, c *cursor) bool { return c == nil }); len(cursors) == 0 {
		return 0, readErr
	}
	paused, err := env.Paused(ctx)
	if err != nil {
		return 0, errors.Join(readErr, err)
	}
	var sent atomic.Int64
	names, until := slices.Sorted(maps.Keys(cursors)), env.Now().Add(dutyLimit/2)
	// Each minute's sweep starts at another schedule, so that a slow one starves none.
	first := int(until.Unix() / 60)
	err = env.Try(len(names), parallel, func(i int) error {
		if env.Now().After(until) {
			return nil
		}
		name := names[(first+i)%len(names)]
		_, isPaused := paused[name]
		n, err := fire(ctx, env, name, cursors[name], isPaused)
		if sent.Add(int64(n)); err != nil {
			return fmt.Errorf("the schedule of %s: %w", name, err)
		}
		return nil
	})
	return int(sent.Load()), errors.Join(readErr, err)
}

// fire saves its claim before it sends. After a crash, the next sweep sends the same message again, and the
// worker takes that for the duplicate that it is.
func fire(ctx context.Context, env *store.Env, name string, c *cursor, paused bool) (int, error) {
	sweep := schedule.Sweep{Now: env.Now(), Workflow: env.Config.Workflows[name], Paused: paused}
	// A record that cannot be read must not stop the schedule.
	records, readErr := openRecords(ctx, env, name, c.Value.Open)
	sweep.Records = records
	var skipped schedule.Skipped
	var settingsErr error
	written, err := change(ctx, env, c, func(next *schedule.Cursor) { skipped, settingsErr = next.Advance(sweep) })
	if err != nil {
		return 0, errors.Join(readErr, err)
	}
	if written && skipped.Count > 0 {
		env.Log().Warn("firings were skipped", "workflow", name, "count", skipped.Count, "first", skipped.First, "last", skipped.Last)
	}
	sent, sendErr := sendFirings(ctx, env, sweep, c.Value)
	if len(sent) > 0 {
		_, err = change(ctx, env, c, func(next *schedule.Cursor) { next.Sent(sent) })
	}
	return len(sent), errors.Join(readErr, settingsErr, sendErr, err)
}

// change writes the cursor only if it differs, so that a schedule costs no write between its firings.
func change(ctx context.Context, env *store.Env, c *cursor, apply func(*schedule.Cursor)) (written bool, err error) {
	return c.Update(ctx, env, func(next *schedule.Cursor) bool {
		apply(next)
		return !reflect.DeepEqual(*next, c.Value)
	})
}

func openRecords(ctx context.Context, env *store.Env, workflow string, open []schedule.Firing) (map[string]*operation.Record, error) {
	handles := make([]operation.Handle, len(open))
	for i, f := range open {
		handles[i] = operation.HandleOf(workflow, operation.FiringID(f.At))
	}
	found, err := env.Records().LoadMany(ctx, handles)
	if err != nil {
		return nil, err
	}
	records := map[string]*operation.Record{}
	for i, f := range open {
		records[operation.FiringID(f.At)] = found[i]
	}
	return records, nil
}

// sendFirings sends the unsent firings, oldest first, and returns those that the queue took.
func sendFirings(ctx context.Context, env *store.Env, sweep schedule.Sweep, c schedule.Cursor) (sent []time.Time, failed error) {
	times := c.Sendable(sweep)
	if len(times) == 0 {
		return nil, nil
	}
	messages := make([]message.Outgoing, len(times))
	for i, at := range times {
		messages[i] = firingMessage(sweep.Workflow, at, c.Input)
	}
	for i, err := range env.Queues.Send(ctx, port.WorkQueue(sweep.Workflow.Name), messages) {
		if err != nil {
			failed = err
		} else {
			sent = append(sent, times[i])
		}
	}
	return sent, failed
}

func firingMessage(w *config.Workflow, at time.Time, input config.Body) message.Outgoing {
	id := operation.FiringID(at)
	m := message.Outgoing{Body: string(input), DedupID: id, Attributes: map[string]message.Attribute{intake.IDAttribute: message.StringAttribute(id)}}
	if w.FIFO() {
		m.Group = firingGroup
	}
	return m
}
