package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/intake"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/shared/failure"
)

// A replay carries nothing of Reprise's, so that the consumer gets exactly what it got before. A
// message that comes back, and a report, are recognised by their content instead.

// trace is where the replays of some content, and its last reported failure, are noted.
type trace struct {
	env       *operation.Env
	partition string
}

const (
	causeSort    = "cause"
	replayPrefix = "replay#"
	returnPrefix = "return#"
	// messageLife is the longest that SQS keeps a message.
	messageLife = 14 * 24 * time.Hour
)

func traceOf(env *operation.Env, w *config.Workflow, p operation.Payload) trace {
	content := operation.Digest(operation.Fingerprint(p.Body), p.Attributes[intake.IDAttribute].Value)
	// A note is a bare handle, so its format is in its key.
	return trace{env, "adopt#v1#" + w.Name + "#" + content}
}

func (t trace) item(sort string, data []byte) operation.Item {
	return operation.Item{
		Key:   operation.Key{Table: operation.Idempotency, Partition: t.partition, Sort: sort},
		Token: t.env.NewToken(), Data: data, ExpiresAt: t.env.Now().Add(messageLife).Truncate(time.Second),
	}
}

// noteReplay also forgets the reported cause, which was that of an earlier delivery.
func (t trace) noteReplay(ctx context.Context, h operation.Handle) error {
	sort := fmt.Sprintf("%s%014d#%s", replayPrefix, t.env.Now().UnixMilli(), h)
	return t.env.Store.Write(ctx, operation.Write{Item: t.item(sort, []byte(h))}, t.forgetCause())
}

func (t trace) forgetCause() operation.Write {
	return operation.Write{Action: operation.Delete, Item: t.item(causeSort, nil)}
}

// awaited returns the latest replay of this content that may still come back, or nil. Equal
// messages cannot be told apart, and need not be. It drops the notes that it finds spent.
func (t trace) awaited(ctx context.Context) (*operation.Record, error) {
	query := operation.Query{Table: operation.Idempotency, Partition: t.partition, After: replayPrefix, Before: returnPrefix, Descending: true, Limit: 20}
	for item, err := range t.env.Items(ctx, query) {
		if err != nil {
			return nil, err
		}
		r, err := t.follow(ctx, item)
		if err != nil || r != nil && mayComeBack(r) {
			return r, err
		}
		if r == nil || r.Case.Grant != operation.GrantIssued {
			// A note that stays is only passed over again.
			_ = t.env.Store.Write(ctx, operation.Write{Action: operation.Delete, Item: item, IfToken: item.Token})
		}
	}
	return nil, nil
}

// noteReturn records which operation a message is about to be counted against.
func (t trace) noteReturn(ctx context.Context, m operation.Message, h operation.Handle) error {
	return t.env.Store.Write(ctx, operation.Write{Item: t.item(returnPrefix+operation.Digest(m.ID), []byte(h))})
}

// returned gives the operation that a message has already been counted against, or nil.
func (t trace) returned(ctx context.Context, m operation.Message) (*operation.Record, error) {
	item, err := t.env.Store.Get(ctx, t.item(returnPrefix+operation.Digest(m.ID), nil).Key)
	if errors.Is(err, operation.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r, err := t.follow(ctx, item)
	if r == nil || !hasSeen(r, m) {
		return nil, err
	}
	return r, nil
}

// follow loads the operation that a note names, or nil if it is gone.
func (t trace) follow(ctx context.Context, note operation.Item) (*operation.Record, error) {
	r, err := t.env.Records().Load(ctx, operation.Handle(note.Data))
	if errors.Is(err, operation.ErrNotFound) || err == nil && (r.Case == nil || r.Case.Adopted == nil) {
		return nil, nil
	}
	return r, err
}

type reportedCause struct {
	Format  int               `json:"format"`
	Failure operation.Failure `json:"failure"`
}

// cause returns the failure that the consumer last reported, or nil, and the token of that note.
func (t trace) cause(ctx context.Context) (*operation.Failure, string, error) {
	item, err := t.env.Store.Get(ctx, t.item(causeSort, nil).Key)
	if errors.Is(err, operation.ErrNotFound) {
		return nil, "", nil
	}
	var noted reportedCause
	if err == nil {
		err = operation.Decode("a reported cause", item.Data, &noted)
	}
	if err != nil || t.env.Now().After(item.ExpiresAt) {
		return nil, item.Token, err
	}
	return &noted.Failure, item.Token, nil
}

// noteCause keeps an earlier unknown: a later refusal says nothing of the delivery before it.
func (t trace) noteCause(ctx context.Context, f operation.Failure) error {
	earlier, token, err := t.cause(ctx)
	if err != nil || earlier != nil && earlier.Family == failure.FamilyUnknown {
		return err
	}
	data, _ := json.Marshal(reportedCause{Format: operation.Format, Failure: f})
	return t.env.Commit(ctx, operation.Write{Item: t.item(causeSort, data), IfToken: token, IfAbsent: token == ""})
}
