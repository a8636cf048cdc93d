package cli

import (
	"fmt"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind/adopt"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator/dlq"
)

func (a *app) printRescuePlan(p *printer, plan *dlq.Plan, order dlq.Order) {
	switch {
	case plan.Eligible > 0:
		p.line("%s", p.paint(strong, fmt.Sprintf("%d of %s to replay to %s:", plan.Eligible, count(plan.Read, "message"), plan.To)))
	case len(plan.Present) > 0:
		p.line("Nothing to replay: no message matches. The queue holds:")
	case len(plan.Ineligible) == 0 && plan.Read > 0:
		p.line("Nothing to replay: none of %s matches.", count(plan.Read, "message"))
	default:
		p.line("Nothing to replay.")
	}
	for _, c := range plan.Causes {
		printCause(p, dlq.Cause{Cause: c.Cause.Cause, Count: c.Count, Summary: c.Summary})
	}
	for _, c := range plan.Present {
		printCause(p, *c)
	}
	if plan.Eligible > 0 {
		p.field("patch", string(order.Patch))
	}
	if !order.Idempotent && slices.ContainsFunc(plan.Causes, func(c redrive.CausePreview) bool { return c.Code == operation.CodeBystander }) {
		p.paragraph("", "A bystander's own work was often done before its batch failed.")
	}
	if plan.Returned > 0 {
		p.paragraph("", count(plan.Returned, "other message")+" came back from an earlier replay, and do not match: their cause or content may have changed.")
	}
	a.printReasons(p, "Not eligible", plan.Ineligible)
	printPlannedStages(p, plan.Preview)
}

func printCause(p *printer, c dlq.Cause) {
	p.paragraph(p.sprintf("%5d  ", c.Count), c.Summary+" (cause "+c.Cause+")")
}

func (a *app) printUnsure(dossiers []*operation.Dossier) {
	a.log.line("%s may or may not have been sent by a run that was cut short:", count(len(dossiers), "message"))
	for _, d := range dossiers {
		a.log.advice("  ", a.advise(advice.Words(d.MessageID+": ").On(advice.Scope{Workflow: d.WorkflowName, ID: d.OperationID}, "payload")))
	}
}

func (a *app) askUnsure() adopt.Send {
	answer := adopt.Send(a.ask("Check the consumer's target. Type resend if they did not arrive, remove if they did, or nothing to leave them in the queue:"))
	if answer != adopt.SendAgain && answer != adopt.SendArrived {
		return adopt.SendUnknown
	}
	return answer
}

// leftUnsure is the error of a command that leaves a question open.
func (a *app) leftUnsure(ids []string, dryRun bool) error {
	if len(ids) == 0 || dryRun {
		return nil
	}
	return fmt.Errorf("%s may or may not have been sent, and stay in the queue (%s): check the consumer's target, then run this again with --unsure resend or --unsure remove",
		count(len(ids), "message"), some(ids))
}

func (a *app) reportRescue(o *dlq.Outcome, order dlq.Order) error {
	err := a.print(o, func(p *printer) {
		p.line("")
		a.printOutcomes(p, o.Report)
		if len(o.Failures) > 0 {
			p.heading("Failed again")
		}
		for _, c := range o.Failures {
			printCause(p, *c)
		}
		if o.Stop != nil {
			p.line("")
			a.printStop(p, o.Report)
		}
	})
	if o.FailedAgain > 0 && order.Patch != nil {
		a.talk().advice("", a.advise(advice.Words("Those that came back keep the patch. The journal has their originals: ").
			Command("list --state all").Words(", then ").Command("payload dlq ID --original")))
	}
	if o.Status == redrive.Running {
		a.talk().line("All are sent, and nothing watches the last stage. To see its outcomes, run this again with --wait.")
	}
	if o.Unconsumed > 0 && o.Status != redrive.Halted {
		a.warn(advice.Words(count(o.Unconsumed, "message") + " wait in the consumer's queue, and nothing seems to take them"))
	}
	if o.Unread > 0 && o.Status == redrive.Completed {
		a.talk().line("About %d more messages were behind those that could be read. Running this again reaches those whose group now has room among its first ten.", o.Unread)
	}
	switch {
	case err != nil:
		return err
	case o.Status == redrive.Halted:
		if a.json {
			a.printStop(a.log, o.Report)
		}
		if unsure := a.leftUnsure(o.Unsure, false); unsure != nil {
			a.warn(advice.OfError(unsure))
		}
		return exitStatus(exitHalted)
	case o.Status == redrive.Paused:
		return a.ctx.Err()
	case o.Unremoved > 0:
		return fmt.Errorf("%s were replayed and are still in the queue: run this again, which removes them and does not send them", count(o.Unremoved, "message"))
	}
	return a.leftUnsure(o.Unsure, false)
}
