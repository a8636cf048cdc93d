package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

func init() { register(groupInspect, showCommand) }

func showCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "show WORKFLOW ID",
		Short:   "Show one dossier in full, or where a healthy operation stands",
		Example: "  reprise show invoices INV-000004\n  reprise show --json invoices -- -id-with-a-dash",
		Args:    arguments(2, 2), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			target, err := a.target(args, 0)
			if err != nil {
				return err
			}
			detail, err := a.operator.Show(a.ctx, target)
			if errors.Is(err, port.ErrNotFound) {
				// A viewer may not read records, and keeps the first error.
				if s, _ := a.operator.Standing(a.ctx, target); s != nil && s.Status != operation.NeverSeen {
					return a.print(s, func(p *printer) { a.printStanding(p, s) })
				}
			}
			if err != nil {
				return err
			}
			return a.print(detail, func(p *printer) {
				a.printLead(p, detail.Dossier)
				if detail.WaitingAt != "" {
					if s, _ := a.operator.Standing(a.ctx, target); s != nil {
						p.adviceField("signal", a.advise(s.Advice()))
					}
				}
				printFailure(p, detail.Dossier)
				printDecisions(p, detail.Dossier)
				printSteps(p, detail.Dossier)
				printReferences(p, detail.Dossier)
				printHistory(p, detail.History)
			})
		},
	}
}

// target connects, and reads the arguments WORKFLOW ID.
func (a *app) target(args []string, revision int64) (operator.Target, error) {
	o, err := a.connect()
	if err != nil {
		return operator.Target{}, err
	}
	name, err := o.WorkflowNamed(a.ctx, args[0])
	return operator.Target{Workflow: name, ID: advice.ParseArgument(args[1]), Revision: revision}, err
}

// printLead says where a dossier stands, and who does what next.
func (a *app) printLead(p *printer, d *operation.Dossier) {
	p.line("%s is %s", p.paint(strong, d.WorkflowName+" "+d.OperationID), p.state(d.CurrentState))
	if !d.CurrentState.Closed() {
		a.printNext(p, d)
		p.field("waits at", d.WaitingAt)
		p.field("next attempt", moment(d.NextAttemptAt))
	}
	p.field("evidence", d.Evidence)
	if d.AbandonReason != "" {
		p.field("reason", d.AbandonReason+" ("+joined(", ", "by "+d.AbandonedBy, "owner "+d.Owner, labelled("superseded by", d.SupersededBy))+")")
	}
}

func printFailure(p *printer, d *operation.Dossier) {
	p.heading("Failure")
	p.field("code", d.FailureCode+" ("+joined(", ", string(d.FailureFamily), labelled("HTTP", d.HTTPStatus), labelled("provider code", d.ProviderCode))+")")
	p.field("step", d.FailedStep)
	p.field("error", d.ErrorSummary)
	p.field("missing", strings.Join(d.MissingFields, ", "))
	p.field("differing", strings.Join(d.DifferingFields, ", "))
	p.field("id taken by", d.ConflictsWith)
	p.field("corrected id", d.CorrectedID)
	p.field("cause", d.Cause)
	p.field("attempts", fmt.Sprint(d.AttemptCount))
	p.field("first failed", moment(d.FirstFailedAt))
	p.field("last failed", moment(d.LastFailedAt))
	p.field("deadline", moment(d.BusinessDeadline))
}

func printDecisions(p *printer, d *operation.Dossier) {
	if d.Correction == nil && d.Reconciliation == nil && d.ReplayApproval == nil && d.RunID == "" {
		return
	}
	p.heading("Decisions")
	if c := d.Correction; c != nil {
		p.field("corrected", fmt.Sprintf("%s (number %d, %s, by %s)", c.Note, c.Number, c.Kind, c.Author))
	}
	if r := d.Reconciliation; r != nil {
		p.field("reconciled", joined(": ", fmt.Sprintf("%s is %s, by %s", r.Step, r.Result, r.By), r.Evidence))
	}
	if approval := d.ReplayApproval; approval != nil {
		p.field("approved", "by "+approval.By+", "+moment(approval.At))
	}
	p.field("redrive run", d.RunID)
}

func printSteps(p *printer, d *operation.Dossier) {
	if len(d.Steps) == 0 {
		return
	}
	p.heading("Steps")
	if earlier := d.StepCount - len(d.Steps); earlier > 0 {
		p.line("  after %s", count(earlier, "earlier step"))
	}
	for _, step := range d.Steps {
		p.field(step.Name, joined(", ", step.Status, labelled("effect with key", step.Key), labelled("evidence:", step.Evidence), labelled("answered by", step.Via)))
	}
}

func printReferences(p *printer, d *operation.Dossier) {
	p.heading("Record")
	p.field("owner", d.Owner)
	p.field("version", joined(", ", d.WorkflowVersion, labelled("replayed on", d.ReplayVersion), labelled("build", d.Build)))
	var cost string
	if d.Cost > 0 {
		cost = "cost " + config.FormatCost(d.Cost)
	}
	p.field("model", joined(", ", d.Model, labelled("schema", d.SchemaVersion),
		labelled("tokens in", d.InputTokens), labelled("out", d.OutputTokens), cost))
	p.field("cap", d.Cap.String())
	p.field("item", d.Item)
	printSignals(p, d.Signals)
	p.field("group", d.Group)
	for _, pair := range operation.LabelPairs(d.Labels) {
		p.field("label", pair)
	}
	p.field("message id", joined(", ", d.MessageID, labelled("latest", d.LastMessageID)))
	p.field("sent", moment(d.SentAt))
	p.field("envelope", d.Envelope)
	p.field("origin", d.Origin)
	if d.Erased {
		p.field("input", "erased")
	} else {
		p.field("input", d.InputReference)
		p.field("original", d.OriginalInputReference)
	}
	p.field("revision", fmt.Sprint(d.Revision))
}

func printHistory(p *printer, history []operation.Event) {
	p.heading("History")
	for _, event := range history {
		var state styled
		if event.To != event.From {
			state = p.state(event.To)
		}
		when := p.paint(faint, event.At.Local().Format("Jan 02 15:04:05"))
		p.paragraph(p.sprintf("  %s  %s  ", when, pad(state, len(operation.NeedsReconciliation))), joined(": ", event.Actor, event.Reason))
	}
}
