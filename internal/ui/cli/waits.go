package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupWait, waitsCommand) }

func waitsCommand(a *app) *cobra.Command {
	var f operator.WaitFilter
	cmd := &cobra.Command{
		Use:     "waits [WORKFLOW]",
		Short:   "List the operations that wait, soonest due first",
		Example: "  reprise waits\n  reprise waits invoices --name validation\n  reprise waits --owner finance --kind signal --json",
		Args:    arguments(0, 1), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "workflow", "owner", "name", "kind"); err != nil {
				return err
			}
			if len(args) == 1 && f.Workflow != "" {
				return usagef("give the workflow once: as an argument, or with --workflow")
			} else if len(args) == 1 {
				f.Workflow = args[0]
			}
			waits, err := a.operator.Waits(a.ctx, f)
			if err != nil {
				return err
			}
			return a.printWaits(waits)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Workflow, "workflow", "", "only this `WORKFLOW`")
	flags.StringVar(&f.Owner, "owner", "", "only the workflows of this `OWNER`")
	flags.StringVar(&f.Name, "name", "", "only the waits with this `NAME`")
	flags.StringVar(&f.Kind, "kind", "", "only this `KIND`: "+some(operator.WaitKinds))
	flags.IntVar(&f.Limit, "limit", listPage, "at most `N`")
	_ = cmd.RegisterFlagCompletionFunc("workflow", a.completeWorkflow)
	completeFlag(cmd, "kind", operator.WaitKinds)
	return cmd
}

func (a *app) printWaits(waits *operator.Waits) error {
	t := a.out.table("", "WORKFLOW", "ID", "WAITS AT", "KIND", "OWNER", "WAITED", "ENDS IN")
	for _, w := range waits.Waiters {
		if a.json {
			if err := a.out.json(w); err != nil {
				return err
			}
			continue
		}
		left := "-"
		if w.WorkflowGone {
			left = "never: its workflow is gone"
		} else if w.Woken {
			left = "woken"
		} else if !w.Until.IsZero() {
			left = span(time.Until(w.Until))
		}
		t.row(w.WorkflowName, w.OperationID, w.Name, w.Kind, w.Owner, span(time.Since(w.Since)), left)
	}
	if !a.json && len(waits.Waiters) > 0 {
		t.flush()
	}
	if waits.More {
		a.log.line("More may wait than these %d: raise --limit, or add a filter.", len(waits.Waiters))
	} else if !a.json && len(waits.Waiters) == 0 {
		a.log.line("Nothing that waits matches.")
	}
	return a.out.err
}
