package operator

import (
	"context"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store/port"
)

// What is in this file lets a screen say beforehand that an action cannot work. Where that cannot be found out,
// nothing is ruled out, since the action checks for itself.

// Abilities asks the worker which of an operation's effects it could not ask about or undo.
func (o *Operator) Abilities(ctx context.Context, t Target) port.Abilities {
	h, err := o.handle(ctx, t)
	if err != nil {
		return port.Abilities{}
	}
	answer, _ := kind.CallOne(ctx, o.env, h, port.Call{Verb: port.VerbAbilities})
	return answer.Abilities
}

var ownWork = advice.Words("you, or a session that cannot be told from yours, corrected or reconciled it; someone else must approve it")

func (o *Operator) prepared(r *operation.Record) bool {
	return slices.ContainsFunc(r.Correctors(), func(name string) bool { return samePerson(name, o.name) })
}

// WhyNotMe is WhyNot, and also knows that nobody approves their own work.
func (o *Operator) WhyNotMe(ctx context.Context, action Action, d *operation.Dossier) advice.Text {
	if why := WhyNot(action, d, o.env.Now()); why != nil || action != ActionApprove {
		return why
	}
	if r, err := o.records.Load(ctx, d.IdempotencyKey); err == nil && o.prepared(r) {
		return ownWork
	}
	return nil
}
