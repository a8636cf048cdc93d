package ops

import (
	"context"
	"fmt"
)

// SetPaused stops or restarts the delivery of a workflow's messages. They wait in its queue, and
// no budget is spent meanwhile.
func (o *Operator) SetPaused(ctx context.Context, workflow string, paused bool) error {
	w, err := o.workflow(workflow)
	if err != nil {
		return err
	}
	if w.Adopt != nil {
		return fmt.Errorf("workflow %s is adopted: Reprise does not run its consumer, so cannot pause it", w.Name)
	}
	if err := o.env.Workers.SetPaused(ctx, w.Name, paused); err != nil {
		return err
	}
	return o.env.RecordPause(ctx, w.Name, paused, o.act())
}
