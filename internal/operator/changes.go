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

// Compare reads the two sides of an effect's review, as Payload does with Part.Differences.
func (o *Operator) Compare(ctx context.Context, t Target, step string) (*Comparison, error) {
	content, _, err := o.Payload(ctx, t, Part{Differences: true, Step: step})
	if err != nil {
		return nil, err
	}
	var sides operation.Sides
	if err := json.Unmarshal(content, &sides); err != nil {
		return nil, fmt.Errorf("the two sides of the review cannot be read: %w", err)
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
