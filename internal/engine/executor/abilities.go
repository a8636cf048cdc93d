package executor

import (
	"cmp"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// abilities tells which of an operation's effects could not be asked about or undone now. It changes nothing.
func (in *invocation) abilities(r *operation.Record) (a port.Abilities) {
	askable := false
	for _, step := range r.StepsWhere(operation.Step.Unsettled) {
		if err := in.checkAsk(in.effectFor(r, step), r, step); err != nil {
			a.NoAsk = cmp.Or(a.NoAsk, err.Error())
		} else {
			askable = true
		}
	}
	if askable {
		a.NoAsk = ""
	}
	for _, step := range r.StepsWhere(operation.Step.Stands) {
		if e := in.effectFor(r, step); e == nil || e.Undo == nil {
			a.NoUndo = append(a.NoUndo, step.Name)
		}
	}
	return a
}
