package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/shared/workflow"
)

// person is a simulated operator, who is truthful about the target, but slow,
// and unaware of the others. While faults last they also act at random;
// afterwards they only work towards completion.
type person struct {
	*world
	operator *operator.Operator
	ctx      context.Context
}

func (w *world) operate(name string) {
	p := person{w, operator.New(w.env, name), context.Background()}
	for !w.over {
		w.wait(w.between(time.Minute, 5*time.Minute))
		p.tendRuns()
		for _, i := range w.random.Perm(len(w.flows)) {
			// The checker's count stands in for an alert that tells the operator
			// where to look.
			if f := w.flows[i]; w.check.awaitingPerson[f] > 0 {
				p.visit(f)
			}
		}
		if p.whim(0.05) {
			p.pauseWorkflow(pick(w, w.flows...))
		}
	}
}

func (p person) whim(chance float64) bool { return !p.calm && p.chance(chance) }

// command runs one action in a process of its own, and reports whether it succeeded.
func (p person) command(name, subject string, action func() error) bool {
	var err error
	lived := p.invoke(roleOperator, func() {
		err = action()
		p.trace(name, subject, err)
	})
	if lived && err == nil {
		p.reached("operator: " + name)
	}
	return lived && err == nil
}

func (p person) visit(f *flow) {
	var listed []*operation.Dossier
	p.command("list", f.name, func() error {
		for d, err := range p.operator.Walk(p.ctx, operation.Filter{Workflow: f.name}) {
			if err != nil {
				return err
			}
			listed = append(listed, d)
		}
		return nil
	})
	replay := false
	for _, d := range listed {
		if o := p.check.byHandle[d.IdempotencyKey]; d.NeedsPerson || p.whim(0.03) {
			replay = p.tend(o, d) || replay
		}
	}
	if replay && (p.now >= f.nextRun || p.whim(0.1)) {
		// Waiting a while gives the next run more members, and so more stages.
		f.nextRun = p.now + p.between(2*time.Minute, 9*time.Minute)
		p.startRun(f)
	}
}

// tend takes the next step with a dossier, and reports whether a redrive could follow.
func (p person) tend(o *tracked, d *operation.Dossier) bool {
	target := operator.Target{Workflow: d.WorkflowName, ID: d.OperationID, Revision: d.Revision}
	if p.chance(0.5) {
		// The console and the actions on groups go by the mark.
		target = operator.AsSeen(d)
	}
	late := !d.BusinessDeadline.IsZero() && d.BusinessDeadline.Before(p.timeOfDay().Add(time.Minute))
	o.mended = o.mended || p.calm
	switch {
	case o.surplus || p.whim(0.04):
		p.abandon(o, target)
		return false
	case o.items != nil && !p.whim(0.2):
		p.split(o, target)
	case o.items != nil:
		// A redrive with --fixed must leave it alone.
	case p.whim(0.02):
		p.act("assign", o, func() (*operator.Result, error) { return p.operator.Assign(p.ctx, target, "team-"+p.operator.Name()) })
		return false
	case d.UnknownEffects > 0 && p.whim(0.15):
		// A redrive reconciles too.
	case d.UnknownEffects > 0:
		p.reconcile(o, d, target)
	case slices.ContainsFunc(d.Effects, inReview):
		p.resolve(o, d, target)
	case late, p.whim(0.05), d.CurrentState == operation.Quarantined && d.FailureCode != operation.CodeGroupMoved && !p.whim(0.2):
		p.correct(o, d, target)
	case o.flow.settings.RequireApproval && d.ReplayApproval == nil:
		p.approve(o, d, target)
	}
	return true
}

func inReview(e operation.StepSummary) bool { return e.Status == "review" }

func (p person) act(name string, o *tracked, action func() (*operator.Result, error)) bool {
	return p.command(name, string(o.handle), func() error {
		_, err := action()
		return err
	})
}

func (p person) abandon(o *tracked, target operator.Target) {
	how := operator.Abandonment{Reason: "no longer wanted", Undo: p.chance(0.6)}
	if p.chance(0.5) {
		target.Revision = 0
	}
	var result *operator.Result
	done := p.act("abandon", o, func() (_ *operator.Result, err error) {
		p.current.committed = func() {
			if o.givenUp = true; o.items != nil {
				p.sendAgain(o.items, 0)
			}
		}
		result, err = p.operator.Abandon(p.ctx, target, how)
		return result, err
	})
	if done && how.Undo && !result.Unchanged {
		p.check.allUndone(o)
	}
}

var findings = map[workflow.Finding]operation.Finding{
	workflow.Absent: operation.Absent, workflow.Matching: operation.Matching, workflow.Different: operation.Different,
}

func (p person) reconcile(o *tracked, d *operation.Dossier, target operator.Target) {
	o.mended = o.mended || o.flaw == blind
	i := slices.IndexFunc(d.Effects, func(e operation.StepSummary) bool { return e.Status == "unknown" || e.Status == "undoing" })
	if p.chance(0.3) {
		p.act("ask", o, func() (*operator.Result, error) { return p.operator.Ask(p.ctx, target) })
		return
	}
	if operator.WhyNot(operator.ActionReconcile, d, p.timeOfDay()) != nil {
		return
	}
	key := d.Effects[i].Key
	verdict := operator.Verdict{Finding: findings[p.finding(o, key)], Evidence: "seen at the target", Step: d.Effects[i].Name}
	if verdict.Finding != operation.Absent {
		verdict.Output, _ = json.Marshal(o.receipt())
	}
	// While a request is still on its way, the verdict is true now but will soon
	// be false, so Reprise must refuse it.
	hasty := o.entry(key) != nil && o.entry(key).moving(p.now)
	if hasty && o.flow.work == nil {
		// Reprise cannot see into an adopted consumer's queue, so there it is for the operator to wait.
		return
	}
	submit := func() {
		p.act("reconcile", o, func() (*operator.Result, error) {
			p.current.steady = hasty
			return p.operator.Reconcile(p.ctx, target, verdict)
		})
	}
	if !hasty && p.whim(0.4) {
		// By then the others may have answered, replayed it, and made it unknown again.
		p.spawn(p.between(0, 10*time.Minute), roleWorld, submit)
		return
	}
	submit()
}

func (p person) resolve(o *tracked, d *operation.Dossier, target operator.Target) {
	reviewed := d.Effects[slices.IndexFunc(d.Effects, inReview)]
	how := operator.Resolution{Choice: pick(p.world, operator.Keep, operator.Redo, operator.Redo, operator.Undone), Note: "reviewed " + p.unique(), Step: reviewed.Name}
	p.act("resolve "+string(how.Choice), o, func() (*operator.Result, error) {
		// The target changes just as the choice is recorded, so that neither happens without the other.
		p.current.committed = func() {
			switch e := o.entry(reviewed.Key); how.Choice {
			case operator.Keep:
				e.kept, e.spare = true, e.spare || d.FailureCode == operation.CodeEffectNotMet
			case operator.Undone:
				e.undoneAt = min(e.undoneAt, p.now)
			}
		}
		return p.operator.Resolve(p.ctx, target, how)
	})
}

func (p person) correct(o *tracked, d *operation.Dossier, target operator.Target) {
	o.mended = o.mended || !p.whim(0.4)
	how := operator.Correction{Note: "mended " + p.unique(), AsNew: d.ConflictsWith != "", NewKey: p.chance(0.2)}
	if !d.BusinessDeadline.IsZero() {
		how.Deadline = p.timeOfDay().Add(time.Hour)
	}
	saved := slices.DeleteFunc(slices.Clone(d.Steps), func(s operation.StepSummary) bool {
		return !slices.Contains(o.flow.steps, s.Name) || s.Status != "done"
	})
	newID := ""
	switch edits := o.flow.work != nil && p.whim(0.7); {
	case d.FailureCode == "invalid_input" || (o.flaw == notJSON || o.flaw == noAmount) && d.OriginalInputReference == "":
		whole := o.order
		whole.Amount = max(1, whole.Amount)
		how.Replace, _ = json.Marshal(whole)
	case edits && !o.flow.waits && !o.fired && p.chance(0.3):
		newID = "renamed-" + p.unique()
		how.Patch = fmt.Appendf(nil, `{"id":%q}`, newID)
	case edits && o.flow.name == bookingFlow && p.chance(0.6):
		how.Patch = fmt.Appendf(nil, `{%q:%t}`, pick(p.world, "collect", "plain"), p.chance(0.7))
	case edits && len(saved) > 0 && p.chance(0.3):
		how.Rerun = []string{pick(p.world, saved...).Name}
	case edits && len(saved) > 0 && p.chance(0.3):
		how.Step, how.Patch = pick(p.world, saved...).Name, fmt.Appendf(nil, `{"memo":"%s by hand"}`, plantedOutput)
	case edits:
		how.Patch = fmt.Appendf(nil, `{"amount":%d}`, 1+p.random.IntN(999))
	}
	p.act("correct", o, func() (*operator.Result, error) {
		p.current.committed = func() {
			if p.check.corrected(o, how.Rerun); newID != "" {
				p.sendMended(o, newID)
			}
		}
		return p.operator.Correct(p.ctx, target, how)
	})
}

func (p person) approve(o *tracked, d *operation.Dossier, target operator.Target) {
	// All three operators may have corrected it, so sometimes a fourth approves.
	approver := pick(p.world, p.operator, operator.New(p.env, "supervisor"))
	p.act("approve", o, func() (*operator.Result, error) {
		p.current.committed = func() { o.approved = d.Correction == nil || d.Correction.Author != approver.Name() }
		return approver.Approve(p.ctx, target)
	})
}

func (p person) pauseWorkflow(f *flow) {
	p.command("pause workflow", f.name, func() error { return p.operator.SetPaused(p.ctx, f.name, true) })
	p.wait(p.between(0, 4*time.Minute))
	for resumed := false; !resumed && !p.over; p.wait(time.Second) {
		resumed = p.command("resume workflow", f.name, func() error { return p.operator.SetPaused(p.ctx, f.name, false) })
	}
}
