package port

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/core/message"
)

// Queues delivers messages by SQS's rules.
type Queues interface {
	// Send sends any number of messages, in order, and returns one error or nil for each. On a
	// FIFO queue, once a message fails the later ones of its group that were not yet sent fail
	// too. It forwards no trace header, so Lambda's loop detection sees a new chain.
	Send(ctx context.Context, queue Queue, messages []message.Outgoing) []error
	// Receive returns up to limit (at most 10) messages without waiting long, and hides them for
	// the given time, or for the queue's own visibility timeout if that is zero.
	Receive(ctx context.Context, queue Queue, limit int, hide time.Duration) ([]message.Incoming, error)
	// Delete removes a received message.
	Delete(ctx context.Context, queue Queue, receipt string) error
	// Delay makes a received message visible again after the wait, rounded up to whole seconds.
	Delay(ctx context.Context, queue Queue, receipt string, wait time.Duration) error
	// DelayAll is Delay for any number of messages, and returns one error or nil for each.
	DelayAll(ctx context.Context, queue Queue, receipts []string, wait time.Duration) []error
	// Depth counts a queue's messages. The counts may lag.
	Depth(ctx context.Context, queue Queue) (Depth, error)
}

// ErrOverLimit is wrapped by Receive when the queue has as many messages in flight as it allows.
var ErrOverLimit = errors.New("too many messages are in flight")

// Queue is one of a workflow's two queues or, if ARN is set, a queue outside the deployment.
type Queue struct {
	Workflow string
	Dead     bool
	ARN      string
	// LeftBehind means that the workflow is no longer deployed, and FIFO then gives the type of its queue. If
	// such a queue does not exist, it is empty or the error wraps ErrNotFound.
	LeftBehind, FIFO bool
}

// WorkQueue is where producers send.
func WorkQueue(workflow string) Queue { return Queue{Workflow: workflow} }

// DeadLetterQueue is what the classifier consumes.
func DeadLetterQueue(workflow string) Queue { return Queue{Workflow: workflow, Dead: true} }

// Depth is the number of messages that wait, and that are received or delayed.
type Depth struct{ Waiting, InFlight int }

// Custody is the dead letters of a queue that is rescued in place. They stay there until they are replayed.
type Custody interface {
	// Holds reports whether the message is still in the queue, and nobody else can take it meanwhile.
	Holds(messageID string) bool
	// Replayed is called once a replay is recorded as accepted, so that its dead letter can be removed.
	Replayed(ctx context.Context, messageID string)
}
