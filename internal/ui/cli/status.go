package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/operator"
)

// statusGroups is how many causes a person is shown. JSON has them all.
const statusGroups = 10

func init() { register(groupInspect, statusCommand) }

func statusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [WORKFLOW]",
		Short:   "Show open dossiers by cause and owner, and what to do next",
		Example: "  reprise status\n  reprise status --workflow invoices --stack Prod --json",
		Args:    arguments(0, 1), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
	}
	filters := &filterFlags{cmd: cmd, names: []string{"workflow"}}
	cmd.Flags().StringVar(&filters.filter.Workflow, "workflow", "", "only this `WORKFLOW`")
	_ = cmd.RegisterFlagCompletionFunc("workflow", a.completeWorkflow)
	days := addDays(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		filter, err := filters.resolveFilter(a, args)
		if err != nil {
			return err
		}
		status, err := a.operator.Status(a.ctx, filter.Workflow)
		if err != nil {
			return err
		}
		report, err := a.withMetrics(status, filter.Workflow, *days)
		if err != nil {
			return err
		}
		return a.print(report, func(p *printer) {
			a.printStatus(p, report)
			printMetrics(p, report.Metrics)
			a.warnIfIdle("nothing moves")
		})
	}
	return cmd
}

func (a *app) printStatus(p *printer, s statusReport) {
	a.printGone(p, s.Gone)
	switch s.Open {
	case 0:
		p.line("%s", p.paint(good, "No open dossiers."))
	case s.Awaiting:
		p.line("%s", p.paint(good, "No open failures."))
	default:
		p.line("%s: %d for a person, %d with an unknown effect.", p.paint(strong, count(s.Open-s.Awaiting, "open dossier")), s.NeedsPerson, s.Unknown)
	}
	if d := s.Oldest; d != nil {
		p.line("The oldest, %s %s, first failed %s ago.", d.WorkflowName, d.OperationID, span(time.Since(d.FirstFailedAt)))
	}
	if waiting := count(s.Waits, "operation"); s.Waits > 0 {
		if s.MoreWaits {
			waiting += " or more"
		}
		p.advice("", a.advise(advice.Words("Waiting, and healthy: "+waiting+". See ").Command("waits")))
	}
	groups := s.Failures()
	for _, g := range groups[:min(len(groups), statusGroups)] {
		p.line("\n%s  %s  %s  %s", p.paint(strong, fmt.Sprintf("%5d", g.Count)), p.paint(strong, g.Workflow+" "+g.Code), p.state(g.State),
			p.paint(faint, joined(", ", string(g.Family), labelled("step", g.Step), "cause "+g.Cause)))
		if g.Summary != "" {
			p.paragraph("       ", g.Summary)
		}
		if g.NeedsPerson {
			p.advice("       ", advice.Words(g.Owner+": ").Add(a.advise(g.NextAction)))
		} else {
			p.line("       %s", p.paint(faint, "Reprise is handling it."))
		}
	}
	if more := len(groups) - statusGroups; more > 0 {
		p.line("\n%s not shown: add --workflow, or --json for all.", count(more, "smaller group"))
	}
	for _, run := range s.Runs {
		p.line("\nRedrive %s is %s: %d of %d completed.", run.RunID, p.runStatus(run.Status), run.Completed, run.Initial)
		a.printStop(p, run)
	}
	p.line("")
	printWorkflows(p, s.Workflows)
	a.printSchedules(p, s.Schedules)
}

func printWorkflows(p *printer, workflows []operator.WorkflowStatus) {
	depth := func(n *int) any {
		if n == nil {
			return "-"
		}
		return *n
	}
	t := p.table("", "WORKFLOW", "OWNER", "OPEN", "QUEUED", "IN FLIGHT", "DEAD LETTERS", "")
	for _, w := range workflows {
		var paused styled
		if w.Paused != nil {
			paused = p.paint(caution, "paused "+span(time.Since(w.Paused.At))+" ago by "+w.Paused.By)
		}
		t.row(w.Name, w.Owner, w.Open, depth(w.Waiting), depth(w.InFlight), depth(w.DeadLetters), paused)
	}
	t.flush()
}
