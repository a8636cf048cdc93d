package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
)

// Correction is what an operator mended. With only a note, it records a repair made elsewhere.
type Correction struct {
	Note string
	// Kind defaults to data if content changes, to code if a step is run again, and else to config.
	Kind string
	// Patch is a JSON merge patch, and Replace a whole new value. Either applies to the input or, if
	// Step is set, to that step's saved output.
	Patch, Replace json.RawMessage
	Step           string
	// Rerun names steps whose saved results are set aside.
	Rerun []string
	// NewKey gives refused effects a new idempotency key, for targets that remember a refusal.
	NewKey bool
	// AsNew accepts a body whose id was taken as an operation of its own.
	AsNew bool
	// Deadline, if set, replaces the business deadline.
	Deadline time.Time
	// Cap raises those bounds of the operation's cap that it sets.
	Cap config.Cap `json:",omitzero"`
}

// maxCorrectionBytes bounds a patch or a replacement, which can take a hundred times its length while it is applied.
const maxCorrectionBytes = 8 << 20

func (c *Correction) edits() bool { return c.Patch != nil || c.Replace != nil }

// Check refuses a correction that is wrong for any dossier.
func (c Correction) Check() error { return c.complete() }

func (c *Correction) complete() (err error) {
	if c.Note, err = note(noteField, c.Note); err != nil {
		return err
	}
	usual := "config"
	if c.edits() {
		usual = "data"
	} else if len(c.Rerun) > 0 {
		usual = "code"
	}
	switch c.Kind = cmp.Or(strings.ToLower(c.Kind), usual); {
	case !slices.Contains(operation.CorrectionKinds, c.Kind):
		return usagef("there is no kind of correction %q: use one of %v", c.Kind, operation.CorrectionKinds)
	case c.Patch != nil && c.Replace != nil:
		return usagef("give a patch or a replacement, not both")
	case len(c.Patch)+len(c.Replace) > maxCorrectionBytes:
		return usagef("the correction is larger than the limit of %d MiB", maxCorrectionBytes>>20)
	case c.Patch != nil && !json.Valid(c.Patch), c.Replace != nil && !json.Valid(c.Replace):
		return usagef("the correction is not valid JSON")
	case c.Patch != nil && !strings.HasPrefix(strings.TrimSpace(string(c.Patch)), "{"):
		return usagef(`a merge patch is a JSON object of the fields to change, such as {"currency":"EUR"}; null removes a field`)
	case c.Cap.Tokens < 0 || c.Cap.Cost < 0 || math.IsNaN(c.Cap.Cost) || math.IsInf(c.Cap.Cost, 0):
		return usagef("a cap is a number above zero")
	case c.Step != "" && !c.edits():
		return usage(advice.Text{}.Either("--step needs a patch or a replacement for the step's output; to run it again, use --rerun-step",
			"give a patch or a replacement for the step's output, or have the step run again"))
	case c.Step != "" && slices.Contains(c.Rerun, c.Step):
		return usagef("step %s cannot be both patched and run again", c.Step)
	}
	return nil
}

// Correct records a correction of a quarantined, corrected or ready operation, and has the real
// worker validate it. Earlier versions are kept. A step's output or an item's input that does not fit its type
// is refused, and nothing changes. If the validation fails otherwise, the correction stays, the operation goes
// back to quarantine, and a *Refusal comes with the result. A message that could not be split becomes its items.
func (o *Operator) Correct(ctx context.Context, t Target, c Correction) (*Result, error) {
	if err := c.complete(); err != nil {
		return nil, err
	}
	asked, _ := json.Marshal(c)
	digest := operation.Digest(o.name, string(asked))
	var split *splitting
	r, result, err := o.change(ctx, t, func(r *operation.Record) error {
		w := o.env.Config.Workflows[r.Workflow()]
		if split = nil; r.Unsplit(w) && r.State() == operation.Completed && r.CorrectedWith(digest) {
			return store.ErrUnchanged
		}
		if err := o.allowed(ActionCorrect, r); err != nil {
			return err
		}
		recorded := operation.Correction{Kind: c.Kind, Note: c.Note, Step: c.Step, Rerun: c.Rerun, Digest: digest, Author: o.name}
		if r.Unsplit(w) {
			split = &splitting{Operator: o, settings: w, asked: c, recorded: recorded}
			return split.begin(ctx, r)
		}
		if r.CorrectedWith(digest) && r.State() != operation.Quarantined {
			return store.ErrUnchanged
		}
		if err := o.applyCorrection(ctx, r, c, &recorded); err != nil {
			return err
		}
		if err := o.checkFit(ctx, r, recorded); err != nil {
			return err
		}
		r.Correct(recorded, o.act())
		return nil
	})
	if taken, ok := errors.AsType[*store.AliasTakenError](err); ok {
		scope := advice.Scope{Workflow: t.Workflow, ID: operation.ShortID(t.ID)}
		return nil, &Refusal{Workflow: scope.Workflow, ID: scope.ID, Reason: advice.AliasTaken(scope, taken.Alias, taken.By)}
	}
	switch {
	case err != nil:
		return nil, err
	case split != nil:
		return split.finish(ctx, r)
	case r.Closed():
		return result, nil
	}
	return result, o.validate(ctx, r, result)
}

// validate has the worker check a corrected operation, and makes it ready or quarantines it.
func (o *Operator) validate(ctx context.Context, r *operation.Record, result *Result) error {
	r, checked, err := o.try(ctx, r)
	result.Dossier = o.records.Describe(r)
	unchecked := advice.Words(checked.Refused)
	if err != nil {
		unchecked = advice.OfError(err)
	}
	if len(unchecked) > 0 {
		result.Warning = advice.Words("the correction is saved but not validated, which a redrive will do: ").Add(unchecked)
		return nil
	}
	if checked.Problem == nil {
		result.Plan, result.Warning = checked.Plan, advice.Join(doubts(r.Correction(), checked.Plan), staleAnswers(r, checked.Plan))
	}
	switch {
	case checked.Problem != nil:
		r.Quarantine(*checked.Problem, o.act())
	case r.PastDeadline(o.env.Now()):
		result.Warning = advice.Words("it is past its business deadline, and is not replayed until ").Either("--deadline", "a correction").Words(" sets another")
		return nil
	case r.State() == operation.Corrected:
		r.Move(operation.ReplayReady, o.act(), "the worker accepts it")
	default:
		return nil
	}
	err = o.records.Save(ctx, r)
	if stale, lost := store.AsStale(err); lost && stale.Current != nil {
		// Someone else has changed the operation meanwhile. Dropping this result is
		// safe, because every replay is checked again.
		r, err = stale.Current, nil
	}
	if result.Dossier = o.records.Describe(r); err == nil && checked.Problem != nil {
		return refuse(r, "the correction is saved, but the worker does not accept the result: %s", checked.Problem)
	}
	return err
}
