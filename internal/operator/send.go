package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store/port"
)

// Work is a message to send.
type Work struct {
	Body []byte
	// ID defaults to what the workflow's id_from finds, then to an event's own id, and else to a new one.
	ID string
	// Group is the FIFO group, or the tenant on a standard queue.
	Group string
	// Attributes are the message's string attributes, besides the one that carries its id.
	Attributes map[string]string
	// Line says where the work stands in a file. It comes back in Sent.
	Line int
}

// Sent is what became of one Work.
type Sent struct {
	// IDs are those that the worker will use. There is one, except that an S3 event has one for
	// each record and its test event none. The ids of a split's items start with it.
	IDs []string
	// NewID means that the work had no id, and so would run again if it were sent again.
	NewID bool
	Line  int
	Err   error
}

// ID returns the first id, or nothing.
func (s Sent) ID() string { return cmp.Or(s.IDs...) }

// Message returns the work as it goes on the queue, and its ids. It calls newID if the work has none.
func (work Work) Message(w *config.Workflow, newID func() string) (message.Outgoing, Sent) {
	m, sent := message.Outgoing{Body: string(work.Body), Group: work.Group}, Sent{Line: work.Line}
	if w.FIFO() {
		m.Group = cmp.Or(m.Group, defaultGroup)
	}
	named := func(id string) map[string]message.Attribute {
		attributes := map[string]message.Attribute{}
		for name, value := range work.Attributes {
			attributes[name] = message.StringAttribute(value)
		}
		if id != "" {
			attributes[intake.IDAttribute] = message.StringAttribute(id)
		}
		return attributes
	}
	m.Attributes = named(work.ID)
	for _, letter := range intake.Letters(w, "", message.Payload{Body: work.Body, Attributes: m.Attributes}) {
		id := letter.OperationID(w)
		if id == "" {
			// Always give an id, so that the operation runs once even if the SDK repeats the send.
			id, sent.NewID = newID(), true
			m.Attributes = named(id)
		}
		sent.IDs = append(sent.IDs, id)
	}
	return m, sent
}

const (
	// defaultGroup is the group of messages that are sent to a FIFO queue without
	// one, so that they stay in order.
	defaultGroup = "default"
	// A chunk is full at either limit. No more than sendParallel chunks are in memory.
	chunkMessages, chunkBytes = 500, 2 << 20
	sendParallel              = 8
	// maxFailedGroups bounds what is remembered of a FIFO queue that fails everything.
	maxFailedGroups = 10_000
)

var (
	errGroupFailed = errors.New("not sent, because an earlier message of its group failed")
	errQueueFailed = fmt.Errorf("not sent, because earlier messages of %d groups failed", maxFailedGroups)
)

// Send puts work on a workflow's queue, as a producer would, and returns a result for each.
func (o *Operator) Send(ctx context.Context, workflow string, work []Work) ([]Sent, error) {
	results, err := o.SendEach(ctx, workflow, slices.Values(work))
	if err != nil {
		return nil, err
	}
	return slices.Collect(results), nil
}

// SendEach is Send for any amount of work. It sends while its results are read, and they come in the work's order.
func (o *Operator) SendEach(ctx context.Context, workflow string, work iter.Seq[Work]) (iter.Seq[Sent], error) {
	w, err := o.Workflow(ctx, workflow)
	if err != nil {
		return nil, err
	}
	if !w.Parts().Worker {
		return nil, fmt.Errorf("workflow %s is adopted, and has no queue of Reprise's: send to its own queue", w.Name)
	}
	return func(yield func(Sent) bool) {
		s := sending{operator: o, workflow: w, failedGroups: map[string]bool{}}
		for item := range work {
			if s.add(item); s.full() && !s.flush(ctx, yield) {
				return
			}
		}
		s.flush(ctx, yield)
	}, nil
}

// sending is the state of one SendEach.
type sending struct {
	operator *Operator
	workflow *config.Workflow
	chunks   []*chunk
	// failedGroups carries over to later chunks what the queue does within one: a failure holds back its FIFO group.
	failedGroups map[string]bool
}

type chunk struct {
	messages []message.Outgoing
	results  []Sent
	bytes    int
}

func (c *chunk) full() bool { return len(c.messages) >= chunkMessages || c.bytes >= chunkBytes }

func (s *sending) add(work Work) {
	if len(s.chunks) == 0 || s.chunks[len(s.chunks)-1].full() {
		s.chunks = append(s.chunks, &chunk{})
	}
	dedupID := s.operator.env.NewToken()
	m, sent := work.Message(s.workflow, s.operator.env.NewToken)
	m.DedupID = dedupID
	c := s.chunks[len(s.chunks)-1]
	c.messages, c.results, c.bytes = append(c.messages, m), append(c.results, sent), c.bytes+len(m.Body)+len(work.ID)
}

func (s *sending) full() bool {
	return len(s.chunks) == sendParallel && s.chunks[sendParallel-1].full()
}

// flush sends the chunks and yields their results. It returns false if no more are wanted.
func (s *sending) flush(ctx context.Context, yield func(Sent) bool) bool {
	chunks, parallel := s.chunks, sendParallel
	if s.chunks = nil; s.workflow.FIFO() {
		parallel = 1
	}
	s.operator.env.Each(len(chunks), parallel, func(i int) { s.send(ctx, chunks[i]) })
	for _, c := range chunks {
		for _, sent := range c.results {
			if !yield(sent) {
				return false
			}
		}
	}
	return true
}

func (s *sending) send(ctx context.Context, c *chunk) {
	var messages []message.Outgoing
	var results []*Sent
	for i, m := range c.messages {
		switch {
		case s.failedGroups[m.Group]:
			c.results[i].Err = errGroupFailed
		case len(s.failedGroups) >= maxFailedGroups:
			c.results[i].Err = errQueueFailed
		default:
			messages, results = append(messages, m), append(results, &c.results[i])
		}
	}
	if len(messages) == 0 {
		return
	}
	for i, err := range s.operator.env.Queues.Send(ctx, port.WorkQueue(s.workflow.Name), messages) {
		if results[i].Err = err; err != nil && s.workflow.FIFO() {
			s.failedGroups[messages[i].Group] = true
		}
	}
}
