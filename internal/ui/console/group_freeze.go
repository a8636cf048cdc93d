package console

import (
	"context"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// freeze takes those of the selected dossiers that the group's action can work on, and counts the others by reason.
func (c *Console) freeze(ctx context.Context, g *group, s selection) (err error) {
	taken, found, unsuited := 0, 0, c.judgeOf(ctx, g.Action)
	q := operator.Query{Filter: s.anyState()}
	// One more than is kept shows that there are more.
	q.Filter.Limit = maxGroup + 1
	q.Suits = func(d *operation.Dossier) bool {
		mark, member := s.markOf(d)
		if !member {
			return false
		}
		found++
		why := unsuited(d)
		if why == nil && mark != "" && mark != d.Mark() {
			why = advice.Words("it has changed since you looked")
		}
		if why != nil {
			tallyUnder(&g.LeftOut, why.String(), why, d)
		} else if taken++; taken <= maxGroup {
			g.describe(d)
		}
		return why == nil
	}
	if g.Selection, err = c.operator.Choose(ctx, q); err != nil {
		return err
	}
	if g.Cut = g.Count > maxGroup; g.Cut {
		g.Members, g.Count = g.Members[:maxGroup], maxGroup
	} else if s.Set != nil && found < s.Set.Count && len(s.Query) <= 1 {
		g.LeftOut = append(g.LeftOut, &tallied{Count: s.Set.Count - found, Why: advice.Words("it has no dossier any more")})
	}
	if g.Action != operator.ActionCorrect && len(g.Steps) > 0 {
		c.sampleAbilities(ctx, g)
	}
	return nil
}

func (c *Console) sampleAbilities(ctx context.Context, g *group) {
	g.Sampled = min(g.Count, maxSampled)
	for i, t := range g.Members[:g.Sampled] {
		cannot := c.operator.Abilities(ctx, t)
		if i == 0 || cannot.NoAsk == "" {
			g.Cannot.NoAsk = cannot.NoAsk
		}
		for _, effect := range cannot.NoUndo {
			g.Cannot.NoUndo = include(g.Cannot.NoUndo, effect)
		}
	}
}

// judgeOf returns a function that says why an action would be refused or change nothing, or nil.
func (c *Console) judgeOf(ctx context.Context, action operator.Action) func(*operation.Dossier) advice.Text {
	byAuthor := map[string]advice.Text{}
	return func(d *operation.Dossier) advice.Text {
		switch why := operator.WhyNot(action, d, c.operator.Now()); {
		case why != nil || action != operator.ActionApprove:
			return why
		case d.ReplayApproval != nil:
			return advice.Words("it is already approved")
		case d.Correction == nil || d.Correction.Number > 1 || d.Reconciliation != nil:
			return c.operator.WhyNotMe(ctx, action, d)
		}
		// Only one person has touched it, so one record answers for all of that person's corrections.
		if _, known := byAuthor[d.Correction.Author]; !known {
			byAuthor[d.Correction.Author] = c.operator.WhyNotMe(ctx, action, d)
		}
		return byAuthor[d.Correction.Author]
	}
}

// describe keeps what the preview and the form show of a member.
func (g *group) describe(d *operation.Dossier) {
	if len(g.Rows) < pageSize {
		g.Rows = append(g.Rows, d)
	}
	if made := d.Correction; made != nil && g.Action == operator.ActionApprove {
		tallyUnder(&g.Corrections, operation.Digest(made.Author, made.Note, made.Step), nil, d)
	}
	steps := d.Effects
	if g.Action == operator.ActionCorrect {
		steps = d.Steps
	}
	for _, step := range steps {
		named := map[operator.Action]bool{
			operator.ActionCorrect:   step.Key == "" && step.Status != "failed",
			operator.ActionReconcile: step.Status == "unknown" || step.Status == "undoing",
			operator.ActionResolve:   step.Status == "review",
			operator.ActionAbandon:   true,
		}[g.Action]
		if named && len(g.Steps) < maxTallied && !slices.Contains(g.Steps, step.Name) {
			g.Steps = append(g.Steps, step.Name)
		}
	}
}
