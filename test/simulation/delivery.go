package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/engine/classifier"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/engine/kind/adopt"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// source is a queue, and Lambda's polling of it.
type source struct {
	flow  *flow
	queue port.Queue
	// nudged means that a poll is about to happen.
	nudged bool
}

func (w *world) sourceOf(queue port.Queue) *source {
	if f := w.flowNamed(queue.Workflow); queue.Dead {
		return f.dead
	}
	return w.flowNamed(queue.Workflow).work
}

// nudge polls soon. Polling only when there may be something keeps idle hours cheap.
func (w *world) nudge(s *source) {
	if s.nudged {
		return
	}
	s.nudged = true
	w.after(w.between(10*time.Millisecond, time.Second), func() {
		s.nudged = false
		w.poll(s)
	})
}

func (w *world) poll(s *source) {
	if s.queue.Dead && !w.calm && w.now < s.flow.throttledUntil {
		// The classifier shares the account's limit.
		return
	}
	for !w.over && (s.queue.Dead || !s.flow.paused) {
		batch, err := w.direct.Queues.Receive(context.Background(), s.queue, s.flow.settings.BatchSize, 0)
		if w.check.must(err); len(batch) == 0 {
			return
		}
		w.check.received(s, batch)
		if !s.queue.Dead && !w.calm && w.now < s.flow.throttledUntil {
			// Nothing runs, and the receive counts rise until SQS dead-letters the messages.
			for _, m := range batch {
				w.check.must(w.delay(s.queue, m.Receipt, 3*time.Second))
			}
			continue
		}
		if s.flow.settings.FIFO() && !s.queue.Dead && w.check.recorded(batch) && w.strikes(spentReceives) {
			w.deadLetter(s.flow, batch)
			continue
		}
		if s.flow.work == nil {
			batch = w.holdBackReports(s, countEarlierReceives(batch))
		}
		var delay time.Duration
		if !s.flow.settings.FIFO() {
			if w.strikes(reorderedDelivery) {
				w.random.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
				delay = w.between(0, 20*time.Second)
			}
			for _, m := range batch {
				if w.strikesMore(duplicateDelivery, factorOf(m)) {
					w.deliver(s, w.between(0, pick(w, 50*time.Millisecond, 40*time.Second, 10*time.Minute)), []message.Incoming{m})
				}
			}
		}
		w.deliver(s, delay, batch)
	}
}

// holdBackReports returns what is left of a batch when some of a consumer's reports come later, or
// will come again.
func (w *world) holdBackReports(s *source, batch []message.Incoming) []message.Incoming {
	return slices.DeleteFunc(batch, func(m message.Incoming) bool {
		if _, isReport := m.Attributes[adopt.ReportAttribute]; !isReport || !w.strikes(overtakenReport) {
			return false
		}
		w.deliver(s, w.between(0, pick(w, 2*time.Second, 25*time.Second, 10*time.Minute)), []message.Incoming{m})
		return w.chance(0.7)
	})
}

// deadLetter is what SQS does once a FIFO message has had all its receives. Waiting for those
// would take a day.
func (w *world) deadLetter(f *flow, batch []message.Incoming) {
	ctx := context.Background()
	for _, m := range batch {
		moved := message.Outgoing{Body: m.Body, Attributes: m.Attributes, Group: m.Group, DedupID: m.ID}
		w.check.must(w.direct.Queues.Send(ctx, f.dead.queue, []message.Outgoing{moved})[0])
		w.check.must(w.direct.Queues.Delete(ctx, f.work.queue, m.Receipt))
	}
	w.nudge(f.dead)
}

func factorOf(m message.Incoming) float64 {
	if _, isReference := m.Attributes[store.ReferenceAttribute]; isReference {
		return troubledFactor
	}
	return 1
}

// deliver invokes the queue's function, and deletes what it does not ask to keep.
func (w *world) deliver(s *source, delay time.Duration, batch []message.Incoming) {
	ctx, r := context.Background(), roleWorker
	if s.queue.Dead {
		r = roleClassifier
	}
	w.spawn(delay, r, func() {
		var keep []string
		if s.queue.Dead {
			keep = classifier.Batch(ctx, w.env, s.flow.name, slices.Clone(batch))
		} else {
			w.onWorker(s.flow, func(x *executor.Executor) { keep = x.Batch(ctx, slices.Clone(batch)) })
		}
		if w.gone() {
			return
		}
		var done []string
		for _, m := range batch {
			if !slices.Contains(keep, m.ID) {
				w.check.acknowledged(m)
				done = append(done, m.Receipt)
			}
		}
		if !w.strikes(lostAcknowledgement) {
			w.check.must(w.stack.DeleteMessages(ctx, s.queue, done...))
		}
		if s.flow.settings.FIFO() {
			w.nudge(s)
		}
	})
}

// onWorker lends out a warm instance of the flow's worker, which one invocation uses at a time.
func (w *world) onWorker(f *flow, use func(*executor.Executor)) {
	var x *executor.Executor
	if last := len(f.warm) - 1; last >= 0 {
		x, f.warm = f.warm[last], f.warm[:last]
	} else {
		var err error
		x, err = executor.New(w.env, f.name, executor.Unwrap(f.deployed...)...)
		w.check.must(err)
	}
	release := f.releases
	if use(x); !w.gone() && release == f.releases {
		f.warm = append(f.warm, x)
	}
}

func (w *world) delay(queue port.Queue, receipt string, wait time.Duration) error {
	w.after(wait+time.Second, func() { w.nudge(w.sourceOf(queue)) })
	return w.direct.Queues.Delay(context.Background(), queue, receipt, wait)
}

// queues is the stack's queues, as the engine uses them.
type queues struct{ w *world }

func (q queues) Send(ctx context.Context, queue port.Queue, messages []message.Outgoing) []error {
	w, errs := q.w, make([]error, len(messages))
	if queue.ARN != "" {
		return []error{w.replay(messages[0].Body)}
	}
	factor := troubledFactor / 2.0
	if queue == port.WorkQueue(timedFlow) {
		factor = firingFactor
	}
	err := w.call("send", queue.Workflow, factor, func() error {
		w.check.sending(queue)
		broken := map[string]bool{}
		for i, m := range messages {
			w.check.scan("a reference message", m.Body)
			if broken[m.Group] || w.strikes(partlyFailedSend) {
				errs[i], broken[m.Group] = errThrottled, w.flowNamed(queue.Workflow).settings.FIFO()
				continue
			}
			if m.Body == timedInput && !queue.Dead {
				w.check.firingSent(m.Attributes["operation_id"].Value)
			}
			w.check.must(w.direct.Queues.Send(ctx, queue, messages[i:i+1])[0])
		}
		w.nudge(w.sourceOf(queue))
		return nil
	})
	if err != nil {
		return slices.Repeat([]error{err}, len(messages))
	}
	return errs
}

func (q queues) Receive(ctx context.Context, queue port.Queue, limit int, hide time.Duration) (batch []message.Incoming, err error) {
	err = q.w.call("receive", queue.Workflow, 1, func() (err error) {
		batch, err = q.w.direct.Queues.Receive(ctx, queue, limit, hide)
		return err
	})
	return unlessFailed(batch, err)
}

func (q queues) Delete(ctx context.Context, queue port.Queue, receipt string) error {
	return q.w.call("delete", receipt, 1, func() error { return q.w.direct.Queues.Delete(ctx, queue, receipt) })
}

func (q queues) Delay(_ context.Context, queue port.Queue, receipt string, wait time.Duration) error {
	return q.w.call("delay", receipt, 1, func() error { return q.w.delay(queue, receipt, wait) })
}

func (q queues) DelayAll(ctx context.Context, queue port.Queue, receipts []string, wait time.Duration) []error {
	errs := make([]error, len(receipts))
	for i, receipt := range receipts {
		errs[i] = q.Delay(ctx, queue, receipt, wait)
	}
	return errs
}

func (q queues) Depth(ctx context.Context, queue port.Queue) (depth port.Depth, err error) {
	err = q.w.call("depth", queue.Workflow, 1, func() (err error) {
		depth, err = q.w.direct.Queues.Depth(ctx, queue)
		return err
	})
	return unlessFailed(depth, err)
}
