package capture

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/intake"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/shared/failure"
)

// Result is the dossier that a report belongs to.
type Result struct {
	*operation.Dossier
	Result Disposition `json:"result"`
	// HasPayload is false while there is nothing to replay.
	HasPayload bool `json:"has_payload"`
}

// Disposition is what a report did.
type Disposition string

// The dispositions.
const (
	Opened    Disposition = "opened"
	Joined    Disposition = "joined"
	Duplicate Disposition = "duplicate"
)

var (
	// ErrBusy asks for the report to be sent again later.
	ErrBusy = errors.New("a worker has that operation now: send the report again in a moment")

	errNoFailure = errors.New("the report describes a success: give the error, or add a rule that makes this answer a failure")
)

// check reports why a report would be refused whatever the state of the deployment.
func (r Report) check(c *config.Config, w *config.Workflow) error {
	if (failure.Classifier{Effect: r.effect, Rules: c.RulesFor(w)}).Observe(r.observation) == nil {
		return errNoFailure
	}
	return nil
}

// Record opens the report's dossier, or adds to the one that its operation has. It is safe to repeat.
func Record(ctx context.Context, env *operation.Env, w *config.Workflow, report Report, by string) (Result, error) {
	cause := failure.Classifier{Effect: report.effect, Rules: env.Config.RulesFor(w), Now: env.Now()}.Observe(report.observation)
	if cause == nil {
		return Result{}, errNoFailure
	}
	c := &capture{env: env, workflow: w, report: report, cause: cause, by: by}
	r, err := c.admit(ctx)
	if err != nil {
		return Result{}, err
	}
	var did Disposition
	r, err = env.Records().Apply(ctx, r, func(r *operation.Record) (err error) {
		did, err = c.change(ctx, r)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if f := r.Case.Failure; did != Duplicate {
		env.Log().Info("captured", "workflow", w.Name, "operation_id", r.ID, "family", f.Family, "code", f.Code, "state", r.State())
		env.Records().SettleLine(ctx, r, by)
	}
	return Result{Dossier: env.Records().Describe(r), Result: did, HasPayload: hasPayload(r)}, nil
}

// capture is one report on its way into a dossier.
type capture struct {
	env      *operation.Env
	workflow *config.Workflow
	report   Report
	cause    *failure.Error
	by       string
	arrival  intake.Arrival
	// afterCompletion means that the operation which the report names has already completed.
	afterCompletion bool
}

// hasPayload is false for the empty input that stands in for a missing one. No worker accepts that.
func hasPayload(r *operation.Record) bool {
	return !strings.HasSuffix(r.Case.Input, "/"+operation.Digest(""))
}

// mark is written into the history with the report, and so tells a repeat in the same write.
func (c *capture) mark() string { return "report " + operation.Digest(c.report.identity)[:12] }

func (c *capture) seen(ctx context.Context, r *operation.Record) (bool, error) {
	if r.Case == nil {
		return false, nil
	}
	history, err := c.env.Records().History(ctx, r.Handle())
	return slices.ContainsFunc(history, func(e operation.Event) bool { return strings.HasPrefix(e.Reason, c.mark()) }), err
}

// admit returns the stored record that the report is about.
func (c *capture) admit(ctx context.Context) (*operation.Record, error) {
	id, err := c.resolveID(ctx)
	if err != nil {
		return nil, err
	}
	// A report is about one operation, so its payload is one item.
	whole := *c.workflow
	whole.Split = nil
	message := operation.Message{ID: "report:" + operation.Digest(c.report.identity)[:12], Body: string(c.report.payload), SentAt: c.env.Now()}
	if id != "" {
		message.Attributes = map[string]operation.Attribute{intake.IDAttribute: operation.StringAttribute(id)}
	}
	c.arrival = intake.Read(&whole, message)[0]
	if c.workflow.FIFO() {
		// Its place among other work is not known, so it holds none up.
		c.arrival.Group = operation.Digest(c.arrival.ID)
	}

	r, err := c.env.Records().Load(ctx, operation.HandleOf(c.workflow.Name, c.arrival.ID))
	if errors.Is(err, operation.ErrNotFound) || err == nil && c.report.payload != nil && r.Fingerprint != c.arrival.Fingerprint {
		return c.arrival.Admit(ctx, c.env, c.workflow)
	} else if err != nil {
		return nil, err
	}
	if seen, err := c.seen(ctx, r); err != nil || seen || !r.Closed() || r.State() == operation.Abandoned {
		return r, err
	}
	// A completed operation stays closed, and yet somebody must look at the failure.
	c.afterCompletion = true
	c.arrival.ID = r.ID + "~" + operation.Digest(c.report.identity)[:12]
	return c.arrival.Admit(ctx, c.env, c.workflow)
}

func (c *capture) change(ctx context.Context, r *operation.Record) (Disposition, error) {
	act := c.env.Act(c.by)
	seen, err := c.seen(ctx, r)
	switch {
	case err != nil || seen:
		return Duplicate, cmp.Or(err, operation.ErrUnchanged)
	case r.Leased(act.At), r.Crashed(act.At), r.Case == nil && (r.Attempts > 0 || r.Fingerprint != c.arrival.Fingerprint):
		return "", ErrBusy
	case r.Case == nil:
		return Opened, c.open(ctx, r, act)
	}
	return Joined, c.join(ctx, r, act)
}
