package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
)

// The search for the oldest failure passes over so many dossiers that only wait, and then tries so many causes.
const passedWaiters, searchedCauses = 200, 8

// OldestFailure returns the oldest open dossier that does not only wait, of one workflow or, given none, of all.
// It is nil if there is none. Behind very many that wait, it is the oldest of the largest causes.
func (s Records) OldestFailure(ctx context.Context, tally *Tally, workflow string) (*operation.Dossier, error) {
	failing, pageSize := map[string]int64{}, 1
	for g, n := range tally.Open {
		switch {
		case workflow != "" && g.Workflow != workflow:
		case g.Awaiting():
			pageSize = passedWaiters
		default:
			failing[g.Cause] += n
		}
	}
	if len(failing) == 0 {
		return nil, nil
	}
	oldest, cutShort, err := s.firstFailure(ctx, operation.Filter{Workflow: workflow}, pageSize)
	if !cutShort {
		return oldest, err
	}
	causes := slices.SortedFunc(maps.Keys(failing), func(a, b string) int { return cmp.Or(cmp.Compare(failing[b], failing[a]), cmp.Compare(a, b)) })
	for _, cause := range causes[:min(len(causes), searchedCauses)] {
		d, _, err := s.firstFailure(ctx, operation.Filter{Cause: cause}, pageSize)
		if err != nil {
			return nil, err
		}
		if d != nil && (oldest == nil || d.FirstFailedAt.Before(oldest.FirstFailedAt)) {
			oldest = d
		}
	}
	return oldest, nil
}

func (s Records) firstFailure(ctx context.Context, f operation.Filter, pageSize int) (_ *operation.Dossier, cutShort bool, _ error) {
	passed := 0
	for found, err := range s.Find(ctx, f, "", pageSize) {
		if err != nil || !found.Awaiting() {
			return found.Dossier, false, err
		}
		if passed++; passed > passedWaiters {
			return nil, true, nil
		}
	}
	return nil, false, nil
}
