package operator_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

func s3Event(keys ...string) string {
	var records []string
	for _, key := range keys {
		records = append(records, `{"eventSource":"aws:s3","eventName":"Put","s3":{"bucket":{"name":"b"},"object":{"key":"`+key+`","sequencer":"1"}}}`)
	}
	return `{"Records":[` + strings.Join(records, ",") + `]}`
}

func viaSNS(message string) string {
	quoted, _ := json.Marshal(message)
	return `{"Type":"Notification","MessageId":"sns-1","TopicArn":"arn:t","Message":` + string(quoted) + `}`
}

func TestAnEventThatIsSentTwiceRunsOnceUnderTheReportedID(t *testing.T) {
	const event = `{"id":"event-1","source":"shop","detail-type":"order","detail":{"id":"order-1","items":[{"id":"a"},{"id":"b"}]}}`
	const split = "split: {items: items, id_from: id}"
	for name, c := range map[string]struct {
		settings, body, id string
		// operations is what runs, if that differs from the reported ids.
		reported, operations []string
	}{
		"s3":                    {body: s3Event("x", "y"), reported: []string{"b/x@Put:1", "b/y@Put:1"}},
		"s3 through sns":        {body: viaSNS(s3Event("x", "y")), reported: []string{"b/x@Put:1", "b/y@Put:1"}},
		"s3's test event":       {body: `{"Service":"Amazon S3","Event":"s3:TestEvent"}`},
		"sns":                   {body: viaSNS(`{}`), reported: []string{"sns-1"}},
		"eventbridge":           {body: event, reported: []string{"event-1"}},
		"id_from in s3":         {settings: "id_from: s3.object.key", body: s3Event("x", "y"), reported: []string{"x", "y"}},
		"id_from in sns":        {settings: "id_from: n", body: viaSNS(`{"n":7}`), reported: []string{"7"}},
		"id_from in the detail": {settings: "id_from: id", body: event, reported: []string{"order-1"}},
		"id_from finds nothing": {settings: "id_from: source", body: event, reported: []string{"event-1"}},
		"a named s3 event":      {body: s3Event("x", "y"), id: "mine", reported: []string{"mine", "b/y@Put:1"}},
		"a named notification":  {body: viaSNS(`{}`), id: "mine", reported: []string{"sns-1"}},
		"a named event":         {settings: "id_from: id", body: event, id: "mine", reported: []string{"mine"}},
		"split":                 {settings: split, body: event, reported: []string{"event-1"}, operations: []string{"event-1/a", "event-1/b"}},
		"a named split":         {settings: split, body: event, id: "mine", reported: []string{"mine"}, operations: []string{"mine/a", "mine/b"}},
	} {
		t.Run(name, func(t *testing.T) {
			runs := 0
			w := world.New(t, `source: {sns: "arn:aws:sns:eu-west-1:111122223333:t"}, `+c.settings,
				workflow.New(workflow.Spec{Name: "scans", Version: "1"}, func(context.Context, json.RawMessage) (int, error) { runs++; return runs, nil }))
			for range 2 {
				sent, err := w.Operator.Send(w.Ctx, w.Name, []operator.Work{{Body: []byte(c.body), ID: c.id}})
				if w.OK(err); sent[0].Err != nil || sent[0].NewID || !slices.Equal(sent[0].IDs, c.reported) {
					t.Fatalf("got %+v, want the ids %q", sent[0], c.reported)
				}
				w.Pump()
			}
			if c.operations == nil {
				c.operations = c.reported
			}
			for _, id := range c.operations {
				if r, err := w.Rig.Record(w.Ctx, w.Name, id); err != nil || !r.Closed() {
					t.Errorf("%s has not completed: %v", id, err)
				}
			}
			for d := range w.Operator.Walk(w.Ctx, operation.Filter{}) {
				t.Errorf("there is a dossier: %+v", d)
			}
			if runs != len(c.operations) {
				t.Errorf("the handler ran %d times, want %d", runs, len(c.operations))
			}
		})
	}
}

// pickyQueue keeps the bodies that it takes. As the port requires, a failure holds back its group within one call.
type pickyQueue struct {
	port.Queues
	refuses func(body string) bool
	taken   []string
}

func (q *pickyQueue) Send(_ context.Context, _ port.Queue, messages []message.Outgoing) []error {
	errs, failed := make([]error, len(messages)), map[string]bool{}
	for i, m := range messages {
		if q.refuses(m.Body) || m.Group != "" && failed[m.Group] {
			errs[i], failed[m.Group] = errors.New("refused"), true
		} else {
			q.taken = append(q.taken, m.Body)
		}
	}
	return errs
}

// sendNumbers sends the numbers below n, and returns the results and how many it read ahead of them at most.
func sendNumbers(t *testing.T, q *pickyQueue, ordering config.Ordering, n int, work func(i int) operator.Work) (results []operator.Sent, ahead int) {
	t.Helper()
	w := &config.Workflow{Name: "w", Ordering: ordering}
	env := &store.Env{Config: &config.Config{Workflows: map[string]*config.Workflow{"w": w}}, Queues: q, Serial: !w.FIFO()}
	each, err := operator.New(env, "ada").SendEach(t.Context(), "w", func(yield func(operator.Work) bool) {
		for i := 0; i < n && yield(work(i)); i++ {
			ahead = max(ahead, i-len(results))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for sent := range each {
		results = append(results, sent)
	}
	if len(results) != n {
		t.Fatalf("got %d results for %d messages", len(results), n)
	}
	return results, ahead
}

func TestAFailureHoldsBackItsFIFOGroupToTheEndOfALongSend(t *testing.T) {
	q := &pickyQueue{refuses: func(body string) bool { return body == "100" }}
	results, _ := sendNumbers(t, q, config.OrderPause, 9000, func(i int) operator.Work {
		return operator.Work{Body: fmt.Append(nil, i), Group: fmt.Sprint(i % 2), Line: i}
	})
	var want []string
	for i, sent := range results {
		held := i >= 100 && i%2 == 0
		if held != (sent.Err != nil) || sent.Line != i {
			t.Fatalf("message %d: %+v", i, sent)
		}
		if !held {
			want = append(want, fmt.Sprint(i))
		}
	}
	if !slices.Equal(q.taken, want) {
		t.Errorf("the queue took %d messages, want %d in order", len(q.taken), len(want))
	}
}

func TestASendGivesUpOnAFIFOQueueThatFailsEveryGroup(t *testing.T) {
	q := &pickyQueue{refuses: func(string) bool { return true }}
	results, _ := sendNumbers(t, q, config.OrderPause, 11_000, func(i int) operator.Work {
		return operator.Work{Body: []byte("{}"), Group: fmt.Sprint(i)}
	})
	if err := results[len(results)-1].Err; err == nil || !strings.Contains(err.Error(), "10000 groups failed") {
		t.Errorf("the last message got %v", err)
	}
}

func TestALongSendReadsOnlyALittleAhead(t *testing.T) {
	for size, most := range map[int]int{2: 4000, 1 << 20: 16} {
		q, body := &pickyQueue{refuses: func(string) bool { return true }}, make([]byte, size)
		results, ahead := sendNumbers(t, q, config.OrderNone, 3*most, func(int) operator.Work { return operator.Work{Body: body} })
		// On a standard queue, a failure holds nothing back.
		if err := results[len(results)-1].Err; ahead > most || err == nil || err.Error() != "refused" {
			t.Errorf("messages of %d bytes: %d were held, and the last got %v", size, ahead, err)
		}
	}
}

func TestAttributesGoWithTheID(t *testing.T) {
	for _, id := range []string{"a", ""} {
		m, sent := operator.Work{ID: id, Body: []byte("{}"), Attributes: map[string]string{"tenant": "acme"}}.Message(&config.Workflow{}, func() string { return "new" })
		world.Equal(t, "attributes", []string{m.Attributes["tenant"].Value, m.Attributes["operation_id"].Value}, []string{"acme", sent.ID()})
	}
}
