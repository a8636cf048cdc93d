package operation

import (
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/shared/failure"
)

// Filter selects dossiers. Every field that is set must match, in any letter case.
type Filter struct {
	Workflow string `json:"workflow,omitempty"`
	// States defaults to the open ones.
	States []State        `json:"states,omitempty"`
	Family failure.Family `json:"family,omitempty"`
	Code   string         `json:"code,omitempty"`
	Cause  string         `json:"cause,omitempty"`
	Step   string         `json:"step,omitempty"`
	Owner  string         `json:"owner,omitempty"`
	// Since and Until bound the time of the first failure, inclusively.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// IDs, if not nil, lists the only operations to consider.
	IDs []string `json:"ids,omitempty"`
	// Limit is applied by whoever walks the dossiers. Zero is no limit.
	Limit int `json:"limit,omitempty"`
}

// Matches applies every field but IDs and Limit.
func (f *Filter) Matches(d *Dossier) bool {
	is := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	inState := slices.Contains(f.States, d.CurrentState) || len(f.States) == 0 && !d.CurrentState.Closed()
	return inState && is(f.Workflow, d.WorkflowName) && is(string(f.Family), string(d.FailureFamily)) &&
		is(f.Code, d.FailureCode) && is(f.Cause, d.Cause) && is(f.Step, d.FailedStep) && is(f.Owner, d.Owner) &&
		!d.FirstFailedAt.Before(f.Since) && (f.Until.IsZero() || !d.FirstFailedAt.After(f.Until))
}

func (f *Filter) wants() (open, closed bool) {
	return len(f.States) == 0 || slices.ContainsFunc(f.States, func(s State) bool { return !s.Closed() }),
		slices.ContainsFunc(f.States, State.Closed)
}
