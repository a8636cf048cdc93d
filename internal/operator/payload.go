package operator

import (
	"context"
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
)

// Part selects content. The zero value is the input that would run now.
type Part struct {
	// Original is the input as it was received, and Attributes its message attributes.
	Original, Attributes bool
	// Differences is the two sides of a review: of the effect named Step, or else the first that has them.
	Differences bool
	// Step is the name of a step or an effect, for its saved output.
	Step string
}

// Payload reads one dossier's content. The history records the reading before it happens.
func (o *Operator) Payload(ctx context.Context, t Target, part Part) ([]byte, *operation.Dossier, error) {
	var content operation.Content
	r, err := o.recordReading(ctx, t, func(r *operation.Record) (string, error) {
		switch {
		case part.Differences:
			compared := r.StepsWhere(func(s operation.Step) bool {
				return s.Effect.Comparison.Blob != "" && (s.Name == part.Step || part.Step == "" && (s.InReview() || !r.Failure().Review))
			})
			if len(compared) == 0 {
				return "", refuse(r, "it has no review with two sides to compare")
			}
			content = compared[0].Effect.Comparison
			return "the two sides of the review of " + compared[0].Name, nil
		case part.Step != "":
			step, ok := r.Step(part.Step)
			if !ok {
				return "", refuse(r, "it has no saved step %q", part.Step)
			}
			content = step.Output
			return "the output of " + step.Name, nil
		case part.Attributes:
			content.Blob = r.Attributes()
			return "the message attributes", nil
		case part.Original:
			content.Blob = r.Received()
			return "the original input", nil
		default:
			content.Blob = r.Input()
			return "the input", nil
		}
	})
	if err != nil {
		return nil, nil, withoutPermission(err)
	}
	data, err := o.records.Read(ctx, content)
	return data, o.records.Describe(r), withoutPermission(err)
}

const readingPrefix = "read "

// IsReading reports whether an event only records that content was read.
func IsReading(e operation.Event) bool {
	return e.From == e.To && e.Correction == nil && strings.HasPrefix(e.Reason, readingPrefix)
}

// recordReading notes in the history that the operator reads what choose describes.
func (o *Operator) recordReading(ctx context.Context, t Target, choose func(*operation.Record) (string, error)) (*operation.Record, error) {
	r, _, err := o.change(ctx, t, func(r *operation.Record) error {
		if r.Erased() {
			return refuseAs(r, errErased)
		}
		what, err := choose(r)
		if err == nil {
			r.Note(o.act(), readingPrefix+what)
		}
		return err
	})
	return r, err
}
