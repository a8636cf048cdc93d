package adopt

import (
	"context"
	"encoding/json"
	"errors"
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
	// messageLife is the longest that SQS keeps a message.
	messageLife = 14 * 24 * time.Hour
)

func traceOf(env *operation.Env, w *config.Workflow, p operation.Payload) trace {
	content := operation.Digest(operation.Fingerprint(p.Body), p.Attributes[intake.IDAttribute].Value)
	return trace{env, "adopt#" + w.Name + "#" + content}
}

func (t trace) item(sort string, data []byte) operation.Item {
	return operation.Item{
		Key:   operation.Key{Table: operation.Idempotency, Partition: t.partition, Sort: sort},
		Token: t.env.NewToken(), Data: data, ExpiresAt: t.env.Now().Add(messageLife).Truncate(time.Second),
	}
}

// noteReplay also forgets the reported cause, which was that of an earlier delivery.
func (t trace) noteReplay(ctx context.Context, h operation.Handle) error {
	return t.env.Store.Write(ctx,
		operation.Write{Item: t.item(replayPrefix+string(h), []byte(h))},
		operation.Write{Action: operation.Delete, Item: t.item(causeSort, nil)})
}

// find returns a replayed operation with this content that meets the condition, or nil. Equal
// messages cannot be told apart, and need not be.
func (t trace) find(ctx context.Context, wanted func(*operation.Record) bool) (*operation.Record, error) {
	for item, err := range t.env.Items(ctx, operation.Query{Table: operation.Idempotency, Partition: t.partition, After: replayPrefix, Limit: 100}) {
		if err != nil {
			return nil, err
		}
		r, err := t.env.Records().Load(ctx, operation.Handle(item.Data))
		if errors.Is(err, operation.ErrNotFound) {
			continue
		}
		if err != nil || r.Case != nil && r.Case.Adopted != nil && wanted(r) {
			return r, err
		}
	}
	return nil, nil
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
