package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/intake"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/shared/failure"
)

// ReportAttribute marks a message in an adopted queue as a consumer's report.
const ReportAttribute = "reprise_report"

// ErrBadReport is wrapped by Report when the report cannot be read.
var ErrBadReport = errors.New("the report cannot be read")

const byConsumer = "consumer"

type report struct {
	// Body is the message that was handled: its text, or the JSON value itself.
	Body json.RawMessage `json:"body"`
	// OperationID is the message's operation_id attribute, if it had one.
	OperationID string `json:"operation_id"`

	Success  bool   `json:"success"`
	Evidence string `json:"evidence"`
	Error    string `json:"error"`
	Status   int    `json:"status"`
}

// Report takes a consumer's word on one delivery. A success confirms a replay. A failure becomes
// the cause if the message is later dead-lettered, since the consumer's queue may yet retry it.
func Report(ctx context.Context, env *operation.Env, w *config.Workflow, data []byte) error {
	var said report
	if json.Unmarshal(data, &said) != nil || len(said.Body) == 0 || said.Success == (said.Error != "" || said.Status >= 300) {
		return fmt.Errorf("%w: %s", ErrBadReport, whyNotReplayable(w.Adopt, shapeBadReport, "", nil))
	}
	payload := operation.Payload{Body: said.Body, Attributes: map[string]operation.Attribute{intake.IDAttribute: operation.StringAttribute(said.OperationID)}}
	if text := ""; json.Unmarshal(said.Body, &text) == nil {
		payload.Body = []byte(text)
	}
	t := traceOf(env, w, payload)
	if !said.Success {
		return t.noteCause(ctx, classify(env.Config, w, failure.Observation{Status: said.Status, Error: said.Error}, false, payload.Body))
	}
	// Should the message be dead-lettered after all, an earlier refusal no longer shows that nothing was done.
	if err := env.Store.Write(ctx, t.forgetCause()); err != nil {
		return err
	}
	r, err := t.awaited(ctx)
	if r == nil {
		return err
	}
	evidence := "reported by the consumer"
	if !w.Sensitive && said.Evidence != "" {
		evidence += ": " + operation.CleanEvidence(said.Evidence, payload.Body)
	}
	_, err = env.Records().Apply(ctx, r, func(r *operation.Record) error {
		if !mayComeBack(r) {
			return operation.ErrUnchanged
		}
		confirm(w, r, evidence, env.Act(byConsumer))
		return nil
	})
	return err
}
