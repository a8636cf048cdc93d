package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise/reprise/internal/core/match"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Change is a correction, and what it did to the content.
type Change struct {
	operation.Correction
	Diff []DiffLine `json:"diff"`
	// Lost means that one of its two versions is no longer stored. A lost original counts as empty.
	Lost bool `json:"lost,omitempty"`
}

// Changes is what an approver should see, oldest first.
type Changes struct {
	Corrections []Change `json:"corrections"`
	// Earlier counts the corrections that are left out.
	Earlier int `json:"earlier,omitempty"`
	// Revision is the dossier's, after the reading.
	Revision int64 `json:"revision"`
}

const maxChanges = 50

// Corrections lists those in the history, oldest first.
func (d *Detail) Corrections() (all []operation.Correction) {
	for _, event := range d.History {
		if event.Correction != nil {
			all = append(all, *event.Correction)
		}
	}
	return all
}

// Changes compares the content before and after each correction. The history records the reading before it happens.
func (o *Operator) Changes(ctx context.Context, t Target) (*Changes, error) {
	r, err := o.recordReading(ctx, t, func(r *operation.Record) (string, error) {
		if r.Correction().Number == 0 {
			return "", refuse(r, "it has never been corrected")
		}
		return "the changes of its corrections", nil
	})
	if err != nil {
		return nil, withoutPermission(err)
	}
	history, err := o.records.History(ctx, r.Handle())
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc((&Detail{History: history}).Corrections(), func(c operation.Correction) bool { return c.Number > r.Correction().Number })
	changes := &Changes{Earlier: max(0, len(all)-maxChanges), Revision: r.Revision()}
	for _, correction := range all[changes.Earlier:] {
		change, err := o.changeOf(ctx, correction)
		if err != nil {
			return nil, withoutPermission(err)
		}
		changes.Corrections = append(changes.Corrections, change)
	}
	return changes, nil
}

func (o *Operator) changeOf(ctx context.Context, c operation.Correction) (Change, error) {
	change := Change{Correction: c, Diff: []DiffLine{}}
	if c.After == "" {
		return change, nil
	}
	var versions [2][]byte
	for i, key := range []string{c.Before, c.After} {
		var err error
		if versions[i], err = o.records.GetBlob(ctx, key); errors.Is(err, operation.ErrContentMissing) {
			change.Lost = true
		} else if err != nil {
			return change, err
		}
	}
	if versions[1] != nil {
		change.Diff = append(change.Diff, Diff(versions[0], versions[1])...)
	}
	return change, nil
}

// withoutPermission says which policies a denied reading needs.
func withoutPermission(err error) error {
	if _, denied := errors.AsType[*port.DeniedError](err); denied {
		return fmt.Errorf("you lack the permission to read content, which takes the Operator and PayloadReader policies: %w", err)
	}
	return err
}

// Comparison is the two sides of a review, laid out for reading.
type Comparison struct {
	// Found means that the other side is what the target has. Otherwise it is what the workflow would send now.
	Found bool
	// Fields are those that differ, and Whole is the two sides in full.
	Fields []FieldSides
	Whole  FieldSides
}

// FieldSides is a field as JSON, on each side. A side without it is empty.
type FieldSides struct{ Name, Sent, Other string }

// Compare reads the two sides of the review of an effect, or else of the first that is in review. The history records
// the reading before it happens.
func (o *Operator) Compare(ctx context.Context, t Target, name string) (*Comparison, error) {
	var step operation.Step
	_, err := o.recordReading(ctx, t, func(r *operation.Record) (string, error) {
		compared := r.StepsWhere(func(s operation.Step) bool {
			return (name == "" || name == s.Name) && (s.InReview() || s.Effect.Comparison.Blob != "" && !r.Failure().Review)
		})
		if len(compared) == 0 {
			return "", refuse(r, "it has no review with two sides to compare")
		}
		step = compared[0]
		return "the two sides of the review of " + step.Name, nil
	})
	if err != nil {
		return nil, withoutPermission(err)
	}
	sides, err := o.sidesOf(ctx, step)
	if err != nil {
		return nil, withoutPermission(err)
	}
	other := sides.Found
	if other == nil {
		other = sides.WouldSend
	}
	c := &Comparison{Found: sides.Found != nil, Whole: FieldSides{match.Whole, canonical(sides.Sent), canonical(other)}}
	sent, has := match.Decode(sides.Sent), match.Decode(other)
	for _, name := range sides.Differing {
		field := c.Whole
		if name != match.Whole {
			field = FieldSides{name, laidOut(match.At(sent, name)), laidOut(match.At(has, name))}
		}
		c.Fields = append(c.Fields, field)
	}
	return c, nil
}

// sidesOf reads the sides that a lookup or a replay stored. After an operator's own finding there are none, so it
// compares the request with the answer that they gave.
func (o *Operator) sidesOf(ctx context.Context, step operation.Step) (sides operation.Sides, err error) {
	if step.Effect.Comparison.Blob != "" {
		content, err := o.records.Read(ctx, step.Effect.Comparison)
		if err != nil {
			return sides, err
		}
		err = json.Unmarshal(content, &sides)
		return sides, err
	}
	if sides.Sent, err = o.records.Read(ctx, step.Effect.Request); err != nil {
		return sides, err
	}
	if sides.Found, err = o.records.Read(ctx, step.Output); err != nil {
		return sides, err
	}
	if found := match.Decode(sides.Found); found != nil {
		sides.Differing = match.Rules{Shared: true}.Differences(match.Decode(sides.Sent), found)
	}
	return sides, nil
}
