package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/reprise/reprise/internal/adapter/aws/layout"
	"github.com/reprise/reprise/internal/adapter/aws/sqsbatch"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/store/port"
)

// maxHide is SQS's limit on a visibility timeout.
const maxHide = 12 * time.Hour

// queues is port.Queues on SQS.
type queues struct {
	client    func() *sqs.Client
	functions func() *lambda.Client
	prefix    layout.Prefix
	config    *config.Config
	addresses sync.Map // port.Queue → address
}

// address is where a queue is. The Region is empty for the deployment's own.
type address struct{ url, region string }

func (a address) inRegion(o *sqs.Options) {
	if a.region != "" {
		o.Region = a.region
	}
}

func (q *queues) find(ctx context.Context, queue port.Queue) (address, error) {
	entry, _ := q.addresses.Load(queue)
	found, known := entry.(address)
	if known {
		return found, nil
	}
	var input sqs.GetQueueUrlInput
	outside := queue.ARN
	w := q.config.Workflows[queue.Workflow]
	if queue.LeftBehind {
		if w = (&config.Workflow{Name: queue.Workflow, Ordering: config.OrderNone}); queue.FIFO {
			w.Ordering = config.OrderAdvance
		}
	}
	switch {
	case outside != "":
	case w == nil:
		return found, fmt.Errorf("this deployment has no workflow %q", queue.Workflow)
	case !w.Parts().Worker && queue.Dead:
		outside = w.Parts().OutsideDLQ
	case !w.Parts().Worker:
		return found, fmt.Errorf("the workflow %s is adopted, and has no work queue in this deployment", w.Name)
	case queue.Dead:
		input.QueueName = new(q.prefix.DeadLetterQueue(w))
	default:
		input.QueueName = new(q.prefix.WorkQueue(w))
	}
	if outside != "" {
		parsed, err := arn.Parse(outside)
		if err != nil || parsed.Service != "sqs" {
			return found, fmt.Errorf("%q is not the ARN of a queue", outside)
		}
		input.QueueName, input.QueueOwnerAWSAccountId, found.region = &parsed.Resource, &parsed.AccountID, parsed.Region
	}
	out, err := q.client().GetQueueUrl(ctx, &input, found.inRegion)
	if err == nil {
		found.url = sdk.ToString(out.QueueUrl)
	} else if outside != "" && MayBeDenied(err) {
		found.url, err = QueueURL(ctx, q.client(), found.region, *input.QueueOwnerAWSAccountId, *input.QueueName)
	}
	if err != nil {
		return found, fmt.Errorf("find the queue %s: %w", *input.QueueName, missing(queue, err))
	}
	q.addresses.Store(queue, found)
	return found, nil
}

// missing marks the error for a queue that was left behind, and has since been deleted.
func missing(queue port.Queue, err error) error {
	if _, deleted := errors.AsType[*types.QueueDoesNotExist](err); deleted && queue.LeftBehind {
		return fmt.Errorf("%w: %w", port.ErrNotFound, err)
	}
	return err
}

// QueueURL works out a queue's URL with no call, for an identity that may not ask for it.
func QueueURL(ctx context.Context, client *sqs.Client, region, account, name string) (string, error) {
	options := client.Options()
	endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sqs.EndpointParameters{Region: &region, Endpoint: options.BaseEndpoint})
	if err != nil {
		return "", err
	}
	return endpoint.URI.JoinPath(account, name).String(), nil
}

func (q *queues) Send(ctx context.Context, queue port.Queue, messages []message.Outgoing) []error {
	if len(messages) == 0 {
		return nil
	}
	if target, err := arn.Parse(queue.ARN); err == nil && target.Service == "lambda" {
		return q.invoke(ctx, target, messages)
	}
	to, err := q.find(ctx, queue)
	if err != nil {
		return slices.Repeat([]error{err}, len(messages))
	}
	entries := make([]sqsbatch.Entry, len(messages))
	for i, message := range messages {
		entry := &entries[i]
		entry.MessageBody, entry.MessageGroupId = &message.Body, optional(message.Group)
		if sqsbatch.IsFIFO(to.url) {
			entry.MessageDeduplicationId = &message.DedupID
		}
		if len(message.Attributes) > 0 {
			entry.MessageAttributes = make(map[string]types.MessageAttributeValue, len(message.Attributes))
		}
		for name, a := range message.Attributes {
			entry.MessageAttributes[name] = types.MessageAttributeValue{DataType: &a.Type, StringValue: optional(a.Value), BinaryValue: a.Binary}
		}
	}
	ids, errs := sqsbatch.Send(ctx, q.client(), to.url, entries, to.inRegion, func(o *sqs.Options) {
		// An adopted consumer keeps no idempotency key, and would handle both copies of a repeated send.
		if queue.ARN != "" && !sqsbatch.IsFIFO(to.url) {
			o.Retryer = throttlingOnly()
		}
	})
	for i, message := range messages {
		if errs[i] != nil {
			errs[i] = nameEntryDenial("sqs:SendMessage", errs[i])
		} else if message.Named != nil && ids[i] != "" {
			message.Named(ids[i])
		}
	}
	return errs
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (q *queues) Receive(ctx context.Context, queue port.Queue, limit int, hide time.Duration) ([]message.Incoming, error) {
	from, err := q.find(ctx, queue)
	if err != nil {
		return nil, err
	}
	out, err := q.client().ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &from.url, MaxNumberOfMessages: int32(limit), VisibilityTimeout: hideSeconds(hide),
		// Without a wait, SQS asks only some of its servers, and may miss what is there.
		WaitTimeSeconds:             1,
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	}, from.inRegion)
	if _, full := errors.AsType[*types.OverLimit](err); full {
		err = fmt.Errorf("%w: %w", port.ErrOverLimit, err)
	}
	if err != nil {
		return nil, fmt.Errorf("receive from %s: %w", from.url, missing(queue, err))
	}
	messages := make([]message.Incoming, len(out.Messages))
	for i, m := range out.Messages {
		messages[i] = NewMessage(sdk.ToString(m.MessageId), sdk.ToString(m.ReceiptHandle), sdk.ToString(m.Body), m.Attributes)
		if len(m.MessageAttributes) > 0 {
			messages[i].Attributes = make(map[string]message.Attribute, len(m.MessageAttributes))
		}
		for name, a := range m.MessageAttributes {
			messages[i].Attributes[name] = message.Attribute{Type: sdk.ToString(a.DataType), Value: sdk.ToString(a.StringValue), Binary: a.BinaryValue}
		}
	}
	return messages, nil
}

// NewMessage reads a delivery's system attributes, which SQS and Lambda give in the same form.
func NewMessage(id, receipt, body string, system map[string]string) message.Incoming {
	message := message.Incoming{ID: id, Receipt: receipt, Body: body, Group: system["MessageGroupId"], Source: system["DeadLetterQueueSourceArn"]}
	message.Receives, _ = strconv.Atoi(system["ApproximateReceiveCount"])
	if sent, err := strconv.ParseInt(system["SentTimestamp"], 10, 64); err == nil {
		message.SentAt = time.UnixMilli(sent).UTC()
	}
	return message
}

func (q *queues) Delete(ctx context.Context, queue port.Queue, receipt string) error {
	at, err := q.find(ctx, queue)
	if err != nil {
		return err
	}
	if _, err := q.client().DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &at.url, ReceiptHandle: &receipt}, at.inRegion); err != nil {
		return fmt.Errorf("delete from %s: %w", at.url, err)
	}
	return nil
}

func (q *queues) Delay(ctx context.Context, queue port.Queue, receipt string, wait time.Duration) error {
	at, err := q.find(ctx, queue)
	if err != nil {
		return err
	}
	_, err = q.client().ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &at.url, ReceiptHandle: &receipt, VisibilityTimeout: hideSeconds(wait),
	}, at.inRegion)
	if err != nil {
		return fmt.Errorf("delay a message on %s: %w", at.url, err)
	}
	return nil
}

func (q *queues) DelayAll(ctx context.Context, queue port.Queue, receipts []string, wait time.Duration) []error {
	if len(receipts) == 0 {
		return nil
	}
	at, err := q.find(ctx, queue)
	if err != nil {
		return slices.Repeat([]error{err}, len(receipts))
	}
	errs := sqsbatch.ChangeVisibility(ctx, q.client(), at.url, receipts, hideSeconds(wait), at.inRegion)
	for i, err := range errs {
		if err != nil {
			errs[i] = fmt.Errorf("delay a message on %s: %w", at.url, nameEntryDenial("sqs:ChangeMessageVisibility", err))
		}
	}
	return errs
}

// hideSeconds rounds up to whole seconds. A time over SQS's limit is left over it, so that SQS refuses the call.
func hideSeconds(d time.Duration) int32 {
	return int32((min(max(d, 0), maxHide+time.Second) + time.Second - 1) / time.Second)
}

func (q *queues) Depth(ctx context.Context, queue port.Queue) (port.Depth, error) {
	const (
		waiting  = types.QueueAttributeNameApproximateNumberOfMessages
		received = types.QueueAttributeNameApproximateNumberOfMessagesNotVisible
		delayed  = types.QueueAttributeNameApproximateNumberOfMessagesDelayed
	)
	at, err := q.find(ctx, queue)
	if err != nil {
		return port.Depth{}, err
	}
	out, err := q.client().GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &at.url, AttributeNames: []types.QueueAttributeName{waiting, received, delayed},
	}, at.inRegion)
	if err != nil {
		return port.Depth{}, fmt.Errorf("count the messages on %s: %w", at.url, missing(queue, err))
	}
	count := func(name types.QueueAttributeName) int {
		n, _ := strconv.Atoi(out.Attributes[string(name)])
		return n
	}
	return port.Depth{Waiting: count(waiting), InFlight: count(received) + count(delayed)}, nil
}
