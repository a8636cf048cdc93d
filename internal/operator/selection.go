package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

// Selection is a set of dossiers as they were shown. An action on it touches those or fewer, however long the
// operator takes to decide.
type Selection struct {
	// Members are in the order shown.
	Members []Target `json:"-"`
	Count   int      `json:"count"`
	// Groups come largest first.
	Groups []SelectedGroup `json:"groups"`
	// MissingIDs were named by the filter and have no dossier that matches.
	MissingIDs []string `json:"missing_ids,omitempty"`
	Sifted
}

// SelectedGroup is the selected dossiers of one cause and state.
type SelectedGroup struct {
	Workflow string          `json:"workflow_name"`
	State    operation.State `json:"current_state"`
	Code     string          `json:"failure_code"`
	Cause    string          `json:"cause"`
	Count    int             `json:"count"`
}

// Select is Choose for a filter alone.
func (o *Operator) Select(ctx context.Context, filter operation.Filter) (*Selection, error) {
	return o.Choose(ctx, Query{Filter: filter})
}

// Choose freezes the dossiers that a query selects.
func (o *Operator) Choose(ctx context.Context, q Query) (_ *Selection, err error) {
	s, groups := &Selection{}, map[SelectedGroup]int{}
	s.Sifted, err = o.Sift(ctx, q, func(d *operation.Dossier) error {
		s.Members = append(s.Members, AsSeen(d))
		groups[groupOf(d)]++
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.count(groups)
	s.MissingIDs, err = o.missing(ctx, q, s.Members)
	return s, err
}

func groupOf(d *operation.Dossier) SelectedGroup {
	return SelectedGroup{Workflow: d.WorkflowName, State: d.CurrentState, Code: d.FailureCode, Cause: d.Cause}
}

func (s *Selection) count(groups map[SelectedGroup]int) {
	s.Groups = []SelectedGroup{}
	for group, n := range groups {
		group.Count, s.Count = n, s.Count+n
		s.Groups = append(s.Groups, group)
	}
	slices.SortFunc(s.Groups, func(a, b SelectedGroup) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.State, b.State))
	})
}

// missing lists the named ids that the filter itself does not find.
func (o *Operator) missing(ctx context.Context, q Query, members []Target) ([]string, error) {
	if q.Filter.IDs == nil || q.Filter.Limit > 0 {
		return nil, nil
	}
	found := map[string]bool{}
	for _, member := range members {
		found[member.ID] = true
	}
	rest := q.Filter
	isFound := func(id string) bool { return found[operation.ShortID(id)] }
	rest.IDs = slices.DeleteFunc(slices.Clone(rest.IDs), isFound)
	if q.narrows() {
		for d, err := range o.Walk(ctx, rest) {
			if err != nil {
				return nil, err
			}
			found[d.OperationID] = true
		}
	}
	return slices.DeleteFunc(rest.IDs, isFound), nil
}

// Confine limits a redrive to some of the members of the selection.
func (s *Selection) Confine(request redrive.Request) redrive.Request {
	// Neither list is ever nil, which would mean any dossier.
	request.Filter.IDs, request.Shown = make([]string, len(s.Members)), make([]string, len(s.Members))
	workflows := map[string]bool{}
	for i, member := range s.Members {
		request.Filter.IDs[i], request.Shown[i], workflows[member.Workflow] = member.ID, member.Mark, true
	}
	if request.SharedIDs = len(workflows) > 1; len(workflows) == 1 {
		// The marks stand for the labels, which that workflow's present settings may no longer declare.
		request.Filter.Workflow, request.Filter.Labels = s.Members[0].Workflow, nil
	}
	return request
}

// NarrowRedrive confines a request to the dossiers whose input matches where, as they are now, and groups
// those that can be replayed. Either expression may be empty.
func (o *Operator) NarrowRedrive(ctx context.Context, request redrive.Request, where, groupBy string) (redrive.Request, Sifted, error) {
	if err := o.checkRedrive(ctx, request); err != nil {
		return request, Sifted{}, err
	}
	if request.AsOf = o.env.Now(); where == "" && groupBy == "" {
		return request, Sifted{}, nil
	}
	q, refuses := Query{Filter: request.Filter, Where: where, GroupBy: groupBy}, request.Refuses(o.env)
	if groupBy != "" || request.Filter.Limit > 0 {
		// A run's limit counts only what it can replay.
		q.takes = func(ctx context.Context, d *operation.Dossier) (bool, error) {
			r, err := o.records.Load(ctx, d.IdempotencyKey)
			if errors.Is(err, port.ErrNotFound) {
				return false, nil
			} else if err != nil {
				return false, err
			}
			why, err := refuses(ctx, r)
			return why == "", err
		}
	}
	s, err := o.Choose(ctx, q)
	if err != nil {
		return request, Sifted{}, err
	}
	if where != "" {
		request = s.Confine(request)
	}
	return request, s.Sifted, nil
}
