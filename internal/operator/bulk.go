package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// BulkReport counts what a bulk action did.
type BulkReport struct {
	Done      int `json:"done"`
	Unchanged int `json:"unchanged"`
	Refused   int `json:"refused"`
	// Closed counts those that had closed since they were shown.
	Closed int `json:"closed_meanwhile,omitempty"`
	// Refusals holds the first few, and Warnings the distinct warnings.
	Refusals []advice.Text `json:"refusals,omitempty"`
	Warnings []advice.Text `json:"warnings,omitempty"`
}

// Seen is how many members the action has come to.
func (r BulkReport) Seen() int { return r.Done + r.Unchanged + r.Refused + r.Closed }

const (
	bulkPage     = 100
	bulkParallel = 16
	maxReported  = 20
)

// Bulk applies an action to a selection's members and to no others, a page at a time. A refusal is counted and any other
// error stops it. An action changes nothing where it has already been done, so
// Bulk can be run again after an interruption.
// Progress, which may be nil, is called after each page.
func (o *Operator) Bulk(ctx context.Context, s *Selection, action func(context.Context, Target) (*Result, error), progress func(BulkReport)) (BulkReport, error) {
	var report BulkReport
	for page := range slices.Chunk(s.Members, bulkPage) {
		results, errs := make([]*Result, len(page)), make([]error, len(page))
		o.env.Each(len(page), bulkParallel, func(i int) { results[i], errs[i] = action(ctx, page[i]) })
		var failed error
		for i := range page {
			failed = cmp.Or(failed, report.add(results[i], errs[i]))
		}
		if progress != nil {
			progress(report)
		}
		if failed != nil {
			return report, failed
		}
	}
	return report, nil
}

func (r *BulkReport) add(result *Result, err error) error {
	if errors.Is(err, errClosed) {
		r.Closed++
		return nil
	}
	if _, refused := errors.AsType[*Refusal](err); refused || errors.Is(err, operation.ErrContentMissing) {
		if r.Refused++; len(r.Refusals) < maxReported {
			r.Refusals = append(r.Refusals, advice.OfError(err))
		}
		return nil
	} else if err != nil {
		return err
	}
	if result.Unchanged {
		r.Unchanged++
	} else {
		r.Done++
	}
	known := func(w advice.Text) bool { return slices.Equal(w, result.Warning) }
	if len(result.Warning) > 0 && len(r.Warnings) < maxReported && !slices.ContainsFunc(r.Warnings, known) {
		r.Warnings = append(r.Warnings, result.Warning)
	}
	return nil
}
