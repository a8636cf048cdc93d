package operator

import "context"

// SetPaused stops or restarts the delivery of a workflow's messages. They wait in its queue, and
// no budget is spent meanwhile. For an adopted workflow, it is the draining of its queue that stops.
func (o *Operator) SetPaused(ctx context.Context, workflow string, paused bool) error {
	w, err := o.Workflow(ctx, workflow)
	if err != nil {
		return err
	}
	if err := o.env.Workers.SetPaused(ctx, w.Name, paused); err != nil {
		return err
	}
	return o.env.RecordPause(ctx, w.Name, paused, o.act())
}
