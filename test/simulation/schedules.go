package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/engine/sweeper"
	"github.com/reprise/reprise/shared/workflow"
)

const (
	timedFlow = "timed"
	// timedInput is a setting and no content, so nothing is planted in it.
	timedInput = `{"id":"timed","customer":"anyone","amount":1}`
	firingGap  = 2 * time.Minute
	// firingFactor multiplies the chances of faults as a firing is claimed and sent, since there are few.
	firingFactor = 40
)

// timedSettings fires every other minute while producers send, and then not for a year.
func timedSettings() string {
	return fmt.Sprintf("schedule: {cron: '%[1]g-%[2]g/%[1]g 9 1 1 *', time_zone: Asia/Tokyo, input: '%[3]s'}, ", firingGap.Minutes(), sendingTime.Minutes(), timedInput)
}

func firingID(at time.Time) string { return "schedule:" + at.UTC().Format(time.RFC3339) }

// planFirings expects an operation for each time of the schedule. Their bodies are alike, so they are known by id.
func (w *world) planFirings() {
	for at := firingGap; at <= sendingTime; at += firingGap {
		o := &tracked{flow: w.flowNamed(timedFlow), body: timedInput, message: firingID(epoch.Add(at))}
		o.order = order{ID: timedFlow, Ref: len(w.check.operations), Customer: "anyone", Amount: 1}
		w.check.track(o)
		w.check.firings[o.message] = o
	}
	// A schedule owes nothing until a sweep has seen it, so the first meets no fault.
	_, err := sweeper.FireSchedules(context.Background(), w.direct)
	w.check.must(err)
}

// fired tells the target which firing a call belongs to, which its input cannot.
func (w *world) fired(ctx context.Context, in order) order {
	if at, ok := workflow.ScheduledAt(ctx); ok {
		in.Ref = w.check.firings[firingID(at)].order.Ref
		w.check.require(!w.timeOfDay().Add(maxSkew).Before(at), checkWoken, w.check.operations[in.Ref], "ran before its time")
	}
	return in
}

// firingSent sees each message that the queue takes from a schedule.
func (c *checker) firingSent(id string) {
	o := c.firings[id]
	switch {
	case o == nil:
		c.fail(checkDoubled, "the schedule sent %q, which is none of its times", id)
	case o.fired:
		c.w.reached("firing sent again")
	default:
		o.fired = true
		c.w.reached("firing sent")
	}
}
